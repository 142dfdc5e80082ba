#include "target/memory/memory_files.h"

#include "target/process/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int open_part(pid_t pid, const char *part)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, part);
    return open(path, O_RDONLY | O_CLOEXEC);
}

bool memory_files_open(struct memory_files *memory_files, pid_t pid)
{
    memory_files_close(memory_files);
    pid_t thread = living_thread(pid);
    int memory_fd = open_part(thread, "mem"),
        pagemap_fd = memory_fd < 0 ? -1 : open_part(thread, "pagemap");
    int cause = errno;
    if (pagemap_fd >= 0)
        *memory_files = (struct memory_files){pid, memory_fd, pagemap_fd};
    else if (memory_fd >= 0)
        close(memory_fd);
    errno = cause;
    return pagemap_fd >= 0;
}

void memory_files_close(struct memory_files *memory_files)
{
    if (!memory_files->pid)
        return;
    close(memory_files->memory_fd);
    close(memory_files->pagemap_fd);
    memory_files->pid = 0;
}

bool memory_files_pages(const struct memory_files *memory_files, uint64_t address,
                        uint64_t *entries, size_t count)
{
    off_t at = (off_t)(address / getpagesize() * sizeof *entries);
    return pread(memory_files->pagemap_fd, entries, count * sizeof *entries, at) ==
           (ssize_t)(count * sizeof *entries);
}

bool memory_files_touch(const struct memory_files *memory_files, uint64_t address, char *scratch,
                        size_t bytes)
{
    bool whole = pread(memory_files->memory_fd, scratch, bytes, (off_t)address) == (ssize_t)bytes;
    explicit_bzero(scratch, bytes);
    return whole;
}

bool memory_files_is_all_zeros(const struct memory_files *memory_files, uint64_t address)
{
    /* One line settles it for most real pages, and brings no more of them into the cache. */
    enum { LINE_BYTES = 64, BLOCK_BYTES = 4096 };
    static const char zeros[BLOCK_BYTES];
    char seen[BLOCK_BYTES];
    bool all = pread(memory_files->memory_fd, seen, LINE_BYTES,
                     (off_t)(address - address % LINE_BYTES)) == LINE_BYTES &&
               memcmp(seen, zeros, LINE_BYTES) == 0;
    size_t used = all ? BLOCK_BYTES : LINE_BYTES;
    all = all &&
          pread(memory_files->memory_fd, seen, BLOCK_BYTES,
                (off_t)(address - address % BLOCK_BYTES)) == BLOCK_BYTES &&
          memcmp(seen, zeros, BLOCK_BYTES) == 0;
    explicit_bzero(seen, used);
    return all;
}
