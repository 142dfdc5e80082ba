/* Looks into other processes' memory without changing it, and keeps none of what it sees. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

/* The bits of an entry in /proc/PID/pagemap. */
#define PAGE_PRESENT (UINT64_C(1) << 63)
#define PAGE_OF_FILE (UINT64_C(1) << 61)
#define PAGE_EXCLUSIVE (UINT64_C(1) << 56)

struct memory_files {
    pid_t pid; /* 0 while it is closed */
    int memory_fd, pagemap_fd;
};

/* It sees the program that the process runs now, and nothing after an exec. False sets errno. */
bool memory_files_open(struct memory_files *memory_files, pid_t pid);
void memory_files_close(struct memory_files *memory_files);

/* The entries of so many pages; false when the process has gone. */
bool memory_files_pages(const struct memory_files *memory_files, uint64_t address,
                        uint64_t *entries, size_t count);

/* The two below would fault a page in, so they are for one that was just seen to be present. */

/* Reads into `scratch`, and wipes it. Unlike process_vm_readv, it copies no page shared since a
 * fork. */
bool memory_files_touch(const struct memory_files *memory_files, uint64_t address, char *scratch,
                        size_t bytes);

/* Without root, only its contents tell the kernel's one page of zeros from a page shared since a
 * fork. It begins with the line at that address. */
bool memory_files_is_all_zeros(const struct memory_files *memory_files, uint64_t address);
