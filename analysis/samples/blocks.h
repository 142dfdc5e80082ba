/* Cost and work by condition, in a bounded number of contiguous blocks of sweeps. */
#pragma once

#include "proto/stream.h"

enum { MAX_BLOCKS = 256 };

struct cell {
    double cost, work;
    double log_core_ticks; /* a mean by cost; NAN where the core's speed is not to be allowed for */
};

struct blocks {
    size_t count, sweeps_each, sweeps_in_last;
    size_t conditions;
    struct cell
        *cells[MAX_CONDITIONS];     /* by condition, then block; NULL for a condition never added */
    double spent[MAX_BLOCKS];       /* all cost in the block, rejected samples too */
    struct cell apart[MAX_BLOCKS];  /* rejected as the CPUs were under different caches */
    uint64_t settle_ns[MAX_BLOCKS]; /* when the block began */
};

void blocks_begin_sweep(struct blocks *blocks, uint64_t settle_ns);
void blocks_add(struct blocks *blocks, size_t condition, struct cell cell);
void blocks_add_apart(struct blocks *blocks, struct cell cell);

static inline void blocks_spend(struct blocks *blocks, double cost)
{
    blocks->spent[blocks->count - 1] += cost;
}

/* Merges each pair of neighbours. */
void blocks_halve(struct blocks *blocks);

/* A copy of blocks [first, end) without what was apart, and the way to free one. */
void blocks_slice(const struct blocks *blocks, size_t first, size_t end, struct blocks *slice);
void blocks_clear(struct blocks *blocks);

static inline struct cell blocks_cell(const struct blocks *blocks, size_t condition, size_t block)
{
    return blocks->cells[condition] ? blocks->cells[condition][block] : (struct cell){0};
}

/* What the cell would have cost with its core as fast as the other's; its own cost where either
 * speed is not known. */
double cost_at_core_speed_of(struct cell cell, struct cell other, double core_slope);

/* Takes out the cost that was spared any pressure, with the work that it did at the pace of its
 * block's baseline. That pace is brought to its own core's speed by the slope. */
void blocks_take_out(struct blocks *blocks, const struct blocks *spared,
                     const size_t baseline_of[MAX_CONDITIONS], double core_slope);
