#include "target/memory/open_files.h"

#include "target/process/procfs.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum { MOST_DESCRIPTORS = 1024, MOST_FILES = 1024, SMALLEST_FILE_BYTES = 64 << 10 };

struct mapped_file {
    dev_t device;
    ino_t inode;
    void *address;
    size_t bytes;
    bool met;
};

struct open_files {
    GArray *mapped;
};

static void unmap_file(void *element)
{
    const struct mapped_file *file = element;
    munmap(file->address, file->bytes);
}

OpenFiles *open_files_new(void)
{
    OpenFiles *files = g_new(OpenFiles, 1);
    files->mapped = g_array_new(false, false, sizeof(struct mapped_file));
    g_array_set_clear_func(files->mapped, unmap_file);
    return files;
}

void open_files_free(OpenFiles *files)
{
    if (files)
        g_array_unref(files->mapped);
    g_free(files);
}

/* Opening a file would break its lease. Of one that we neither own nor may write, mincore says that
 * every page is in memory. */
static bool may_look_at(pid_t pid, const char *number, const char *link, const struct stat *status)
{
    char locks[1024];
    return (status->st_uid == geteuid() || access(link, W_OK) == 0) &&
           read_small_file(locks, sizeof locks, "/proc/%d/fdinfo/%s", pid, number) &&
           !strstr(locks, "LEASE");
}

/* The number may by now be that of a pipe or a device, whose opening has effects. */
static int open_if_same(const char *link, const struct stat *status)
{
    struct stat now;
    int place = open(link, O_PATH | O_CLOEXEC), fd = -1;
    g_autofree char *own_link = g_strdup_printf("/proc/self/fd/%d", place);
    if (fstat(place, &now) == 0 && now.st_dev == status->st_dev && now.st_ino == status->st_ino)
        fd = open(own_link,
                  O_RDONLY | O_CLOEXEC | O_NONBLOCK | (now.st_uid == geteuid() ? O_NOATIME : 0));
    close_kept_file(&place);
    return fd;
}

static void map_file(OpenFiles *files, const char *link, const struct stat *status)
{
    /* With room to grow, for which no huge pages are to be set aside. */
    struct mapped_file file = {status->st_dev, status->st_ino, MAP_FAILED, 2 * status->st_size};
    int fd = open_if_same(link, status);
    if (fd >= 0)
        file.address = mmap(NULL, file.bytes, PROT_READ, MAP_SHARED | MAP_NORESERVE, fd, 0);
    close_kept_file(&fd);
    if (file.address == MAP_FAILED)
        return;
    madvise(file.address, file.bytes, MADV_RANDOM);
    madvise(file.address, file.bytes, MADV_DONTFORK);
    g_array_append_val(files->mapped, file);
}

/* Its index, or the length where there is none. */
static size_t find_mapped(const GArray *mapped, const struct stat *status)
{
    size_t index = 0;
    for (; index < mapped->len; index++) {
        struct mapped_file file = g_array_index(mapped, struct mapped_file, index);
        if (file.device == status->st_dev && file.inode == status->st_ino &&
            file.bytes >= (size_t)status->st_size)
            break;
    }
    return index;
}

static struct piece piece_of(const struct mapped_file *file, uint64_t bytes, const char *path,
                             GStringChunk *texts)
{
    uint64_t start = (uintptr_t)file->address, page_bytes = getpagesize();
    g_autofree char *place = g_strconcat(path, " (page cache)", NULL);
    struct mapping mapping = {.start = start,
                              .end = start + (bytes + page_bytes - 1) / page_bytes * page_bytes,
                              .device = (uint64_t)major(file->device) << 32 | minor(file->device),
                              .inode = file->inode};
    return (struct piece){mapping, g_string_chunk_insert_const(texts, place), .is_open_file = true};
}

bool open_files_map(OpenFiles *files, pid_t pid, GStringChunk *texts, GArray *pieces)
{
    pid_t thread = living_thread(pid);
    g_autofree char *folder = g_strdup_printf("/proc/%d/fd", thread);
    g_autoptr(GDir) descriptors = g_dir_open(folder, 0, NULL);
    bool has_userfaultfd = false;
    const char *number;
    for (int i = 0; descriptors && i < MOST_DESCRIPTORS && (number = g_dir_read_name(descriptors));
         i++) {
        g_autofree char *link = g_build_filename(folder, number, NULL),
                        *path = g_file_read_link(link, NULL);
        struct stat status;
        has_userfaultfd |= g_strcmp0(path, "anon_inode:[userfaultfd]") == 0;
        if (!path || *path != '/' ||
            !is_ordinary_memory(&(struct mapping){.readable = true, .name = path}) ||
            stat(link, &status) != 0 || !S_ISREG(status.st_mode) ||
            status.st_size < SMALLEST_FILE_BYTES)
            continue;
        size_t index = find_mapped(files->mapped, &status);
        if (index == files->mapped->len && index < MOST_FILES &&
            may_look_at(thread, number, link, &status))
            map_file(files, link, &status);
        if (index == files->mapped->len)
            continue;
        struct mapped_file *file = &g_array_index(files->mapped, struct mapped_file, index);
        file->met = true;
        struct piece piece = piece_of(file, status.st_size, path, texts);
        g_array_append_val(pieces, piece);
    }
    return has_userfaultfd;
}

void open_files_drop_closed(OpenFiles *files)
{
    for (size_t i = files->mapped->len; i-- > 0;) {
        struct mapped_file *file = &g_array_index(files->mapped, struct mapped_file, i);
        if (file->met)
            file->met = false;
        else
            g_array_remove_index_fast(files->mapped, i);
    }
}
