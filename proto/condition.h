/* What the target runs beside: one kind of pressure, at one level. */
#pragma once

#include "proto/stream.h"

enum pressure_kind {
    PRESSURE_CACHE = CONDITION__KIND__CACHE,
    PRESSURE_CLOCK_TEST = CONDITION__KIND__CLOCK_TEST,
    PRESSURE_KINDS
};

/* The level is in the kind's own unit. Every kind shares one baseline: no cache taken. */
struct condition {
    enum pressure_kind kind;
    uint64_t level;
};

static inline struct condition cache_taken(uint64_t bytes)
{
    return (struct condition){PRESSURE_CACHE, bytes};
}

/* Real work costs as much CPU time when a third of its CPU is taken. Work that is tied to the clock
 * gets a third cheaper. */
static inline struct condition clock_test(void)
{
    return (struct condition){PRESSURE_CLOCK_TEST, 33};
}

static inline bool same_condition(struct condition a, struct condition b)
{
    return a.kind == b.kind && a.level == b.level;
}

static inline bool is_baseline(struct condition condition)
{
    return same_condition(condition, cache_taken(0));
}

static inline struct condition frame_condition(const PerfCtrDump *frame)
{
    const Condition *other = frame->condition;
    return other ? (struct condition){(enum pressure_kind)other->kind, other->level}
                 : cache_taken(frame_requested_bytes(frame));
}

static inline bool is_of_the_cache(const PerfCtrDump *frame)
{
    return !frame->condition;
}

/* A frame with a condition is veiled in the file, and unveiled everywhere else. The zeros have room
 * for MAX_COUNTERS. One of a kind that this version does not know stays a note. */
void frame_veil(PerfCtrDump *frame, uint64_t *zeros);
void frame_unveil(PerfCtrDump *frame);
