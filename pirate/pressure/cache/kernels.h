/* The loops with which a pirate walks its data. */
#pragma once

#include "proto/stream.h"

struct kernel {
    const char *name;
    /* Touches each line once. A kernel may also prefetch up to a page past the end. */
    void (*walk)(const char *from, size_t lines, size_t line_bytes);
    bool never_waits; /* for a lost line, so that its CPI is no evidence */
};

/* Best first: where they hold the same, the earlier one is taken. */
enum kernel_id {
    KERNEL_PACED,
    KERNEL_GENTLE,
    KERNEL_BRISK,
    KERNEL_PREFETCH,
    KERNEL_STREAMS,
    KERNEL_MIXED,
    KERNEL_LOADS,
    KERNEL_PLAIN,
    KERNEL_COUNT
};

extern const struct kernel KERNELS[KERNEL_COUNT];

#define KERNEL_CHOICES "auto, paced, gentle, brisk, prefetch, streams, mixed, loads or plain"

/* "auto" gives NULL. */
bool kernel_parse(const char *name, const struct kernel **kernel, GError **error);
