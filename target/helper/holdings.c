#include "target/helper/holdings.h"

#include "target/process/mappings.h"
#include "target/process/procfs.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_DESCRIPTORS = 256 };

static bool is_mapped(pid_t thread, uint64_t inode)
{
    GStringChunk *texts = g_string_chunk_new(1 << 12);
    g_autoptr(GArray) mappings = read_mappings(thread, texts);
    bool found = false;
    for (size_t i = 0; i < mappings->len; i++)
        found |= g_array_index(mappings, struct mapping, i).inode == inode;
    g_string_chunk_free(texts);
    return found;
}

/* These two kinds of lock belong to the open file, which a mapping keeps open. */
static bool locks_a_mapped_file(pid_t thread)
{
    g_autofree char *folder = g_strdup_printf("/proc/%d/fdinfo", thread);
    g_autoptr(GDir) descriptors = g_dir_open(folder, 0, NULL);
    const char *number;
    for (int i = 0; descriptors && i < MOST_DESCRIPTORS && (number = g_dir_read_name(descriptors));
         i++) {
        char text[512];
        read_small_file(text, sizeof text, "%s/%s", folder, number);
        const char *lock = strstr(text, " FLOCK ");
        lock = lock ? lock : strstr(text, " OFDLCK ");
        /* Its file is given as MAJOR:MINOR:INODE. */
        const char *minor = lock ? strchr(lock, ':') : NULL,
                   *inode = minor ? strchr(minor + 1, ':') : NULL;
        if (inode && is_mapped(thread, strtoull(inode + 1, NULL, 10)))
            return true;
    }
    return false;
}

/* A command that has written it once may write it again. */
static bool program_is_newer(pid_t thread, uint64_t began_ns)
{
    const uint64_t TICK_NS = 10000000; /* by which a file's time may lag */
    uint64_t since_ns = clock_ns(CLOCK_REALTIME) - (monotonic_ns() - began_ns) - TICK_NS;
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", thread);
    struct stat status;
    return stat(link, &status) == 0 && status.st_nlink > 0 &&
           (uint64_t)status.st_ctim.tv_sec * 1000000000 + status.st_ctim.tv_nsec >= since_ns;
}

enum refusal refusal_for_holdings(pid_t process, uint64_t began_ns)
{
    pid_t thread = living_thread(process);
    return program_is_newer(thread, began_ns) ? REFUSAL_NEW_PROGRAM
           : locks_a_mapped_file(thread)      ? REFUSAL_LOCKS_MAPPED_FILE
                                              : REFUSAL_NONE;
}
