/* The loops with which a pirate walks its data. */
#pragma once

#include "proto/stream.h"

struct kernel {
    const char *name;
    /* Touches each line once. */
    void (*walk)(const char *from, size_t lines, size_t line_bytes);
    bool never_waits; /* for a lost line, so that its CPI is no evidence */
};

/* `auto` chooses among the first few, and prefers the earlier. */
enum kernel_id {
    KERNEL_STREAMS,
    KERNEL_PACED,
    KERNEL_BRISK,
    CONTENDING_KERNELS,
    KERNEL_LOADS = CONTENDING_KERNELS, /* where loads cannot be timed: its CPI shows its misses */
    KERNEL_PLAIN,
    KERNEL_COUNT
};

extern const struct kernel KERNELS[KERNEL_COUNT];

#define KERNEL_CHOICES "auto, streams, paced, brisk, loads or plain"

/* "auto" gives NULL. */
bool kernel_parse(const char *name, const struct kernel **kernel, GError **error);
