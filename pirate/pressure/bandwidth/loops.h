/* The loops with which a bandit reads memory, and flushes each line soon after. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A core keeps more reads under way over several streams, since a prefetcher follows each. */
struct bandit_loop {
    const char *name;
    size_t streams;
    enum prefetch { NO_PREFETCH, TO_L2, TO_L1 } prefetch; /* ahead of its loads */
};

extern const struct bandit_loop BANDIT_LOOPS[];
extern const size_t BANDIT_LOOP_COUNT;

enum { BANDIT_CHUNK_BYTES = 16 << 10 };

/* What one bandit reads. Its size is a power of two, of many chunks. */
struct bandit_ground {
    const char *data;
    size_t bytes, line_bytes;
    bool evicts_freely;
};

/* Loads every line of one chunk, and flushes those of the chunk before. Chunks are numbered without
 * end, and go round the ground. */
void bandit_read_chunk(const struct bandit_loop *loop, const struct bandit_ground *ground,
                       size_t chunk);
