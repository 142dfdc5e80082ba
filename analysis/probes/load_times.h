/* Tells hits from misses in one sample's times of loads, by the references that were timed beside
 * them. */
#pragma once

#include "proto/probes.h"

/* The first step that is a miss; 0 where the references overlap, or the CPUs were apart. */
unsigned first_miss_step(const Times *in_memory, const Times *in_shared, const Times *in_private);

struct loads {
    double count, bytes;
};

struct sorted_loads {
    struct loads hits, misses;
    double hit_squares; /* the sum of the square of each hit's bytes */
};

/* The times may be NULL. */
struct sorted_loads sort_loads(const Times *times, unsigned miss_step);

static inline double hit_share(struct sorted_loads loads)
{
    return loads.hits.count / (loads.hits.count + loads.misses.count);
}

/* What holds for all the loads of one sample. */
struct load_rule {
    unsigned miss_step; /* 0 where they tell nothing */
    double false_share; /* of lines in memory, which pass for hits */
};

/* They tell nothing, too, where much of the target's memory was unseen. */
struct load_rule load_rule_of(const PerfCtrDump *frame);

/* As when the CPUs were apart. */
static inline bool references_failed(const PerfCtrDump *frame)
{
    return frame->probes && frame->probes->in_memory->n_steps == 0;
}

/* The bytes that truly hit, which chance can make negative. */
static inline double true_hit_bytes(struct sorted_loads loads, struct load_rule rule)
{
    return loads.hits.bytes - loads.misses.bytes * rule.false_share / (1 - rule.false_share);
}

bool is_nearly_all_seen(double unseen_bytes, double resident_bytes);
