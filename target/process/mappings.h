/* A process's mappings, from /proc/PID/maps. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

struct mapping {
    uint64_t start, end, offset;
    uint64_t device, inode; /* the second is 0 for anonymous memory */
    bool readable, executable;
    const char
        *name; /* a path, a name such as [heap], or ""; interned, so that it is its own key */
};

/* An array of struct mapping, by address; empty when the process cannot be read. */
GArray *read_mappings(pid_t pid, GStringChunk *texts);

/* An array of struct mapping: those whose faults go to a userfaultfd. It is slow. */
GArray *read_userfault_mappings(pid_t pid, GStringChunk *texts);
