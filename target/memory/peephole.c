#include "target/memory/peephole.h"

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

bool peephole_open(struct peephole *peephole, pid_t pid)
{
    peephole_close(peephole);
    pid_t thread = living_thread(pid);
    int memory_fd = open_part(thread, "mem"),
        pagemap_fd = memory_fd < 0 ? -1 : open_part(thread, "pagemap");
    int cause = errno;
    if (pagemap_fd >= 0)
        *peephole = (struct peephole){pid, memory_fd, pagemap_fd};
    else if (memory_fd >= 0)
        close(memory_fd);
    errno = cause;
    return pagemap_fd >= 0;
}

void peephole_close(struct peephole *peephole)
{
    if (!peephole->pid)
        return;
    close(peephole->memory_fd);
    close(peephole->pagemap_fd);
    peephole->pid = 0;
}

bool peephole_pages(const struct peephole *peephole, uint64_t address, uint64_t *entries,
                    size_t count)
{
    off_t at = (off_t)(address / getpagesize() * sizeof *entries);
    return pread(peephole->pagemap_fd, entries, count * sizeof *entries, at) ==
           (ssize_t)(count * sizeof *entries);
}

bool peephole_touch(const struct peephole *peephole, uint64_t address, char *scratch, size_t bytes)
{
    bool whole = pread(peephole->memory_fd, scratch, bytes, (off_t)address) == (ssize_t)bytes;
    explicit_bzero(scratch, bytes);
    return whole;
}

bool peephole_is_all_zeros(const struct peephole *peephole, uint64_t address)
{
    /* One line settles it for most real pages, and brings no more of them into the cache. */
    enum { LINE_BYTES = 64, BLOCK_BYTES = 4096 };
    static const char zeros[BLOCK_BYTES];
    char seen[BLOCK_BYTES];
    bool all = pread(peephole->memory_fd, seen, LINE_BYTES,
                     (off_t)(address - address % LINE_BYTES)) == LINE_BYTES &&
               memcmp(seen, zeros, LINE_BYTES) == 0;
    size_t used = all ? BLOCK_BYTES : LINE_BYTES;
    all = all &&
          pread(peephole->memory_fd, seen, BLOCK_BYTES, (off_t)(address - address % BLOCK_BYTES)) ==
              BLOCK_BYTES &&
          memcmp(seen, zeros, BLOCK_BYTES) == 0;
    explicit_bzero(seen, used);
    return all;
}
