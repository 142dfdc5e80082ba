/* What the target runs beside: one kind of pressure, at one level. */
#pragma once

#include "proto/stream.h"

enum pressure_kind {
    PRESSURE_CACHE = CONDITION__KIND__CACHE,
    PRESSURE_CLOCK_TEST = CONDITION__KIND__CLOCK_TEST,
    PRESSURE_BANDWIDTH = CONDITION__KIND__BANDWIDTH,
    PRESSURE_NEIGHBOUR = CONDITION__KIND__NEIGHBOUR,
    PRESSURE_KINDS
};

/* The level is in the kind's own unit. The baseline is no cache taken. */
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

enum { TOP_RATE_PERCENT = 100 };

static inline struct condition bandwidth_taken(uint64_t percent_of_top)
{
    return (struct condition){PRESSURE_BANDWIDTH, percent_of_top};
}

static inline struct condition beside_neighbour(size_t index)
{
    return (struct condition){PRESSURE_NEIGHBOUR, index};
}

static inline bool same_condition(struct condition a, struct condition b)
{
    return a.kind == b.kind && a.level == b.level;
}

static inline bool is_baseline(struct condition condition)
{
    return same_condition(condition, cache_taken(0));
}

/* At the baseline the pirates may make traffic, so that it cancels out of the sizes. That of a
 * bandit or a neighbour is part of its cost, so those are then set against this one. */
static inline struct condition quiet_baseline(void)
{
    return bandwidth_taken(0);
}

static inline bool is_quiet_baseline(struct condition condition)
{
    return same_condition(condition, quiet_baseline());
}

static inline bool is_either_baseline(struct condition condition)
{
    return is_baseline(condition) || is_quiet_baseline(condition);
}

static inline bool goes_by_quiet_baseline(enum pressure_kind kind)
{
    return kind == PRESSURE_BANDWIDTH || kind == PRESSURE_NEIGHBOUR;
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

/* It checks the measure of work, and is no part of any curve. */
static inline bool is_clock_test(const PerfCtrDump *frame)
{
    return frame_condition(frame).kind == PRESSURE_CLOCK_TEST;
}

/* "cache", "clock-test", "bandwidth" or "neighbour"; NULL for a kind of a later version. */
const char *pressure_name(enum pressure_kind kind);

/* Fills a message with a condition that is not of the cache. */
Condition *condition_message(struct condition condition, Condition *message);

/* The neighbour's command as valid UTF-8, to be freed; NULL for another kind of condition. */
char *neighbour_command(const PerfHeader *header, struct condition condition);

/* A frame with a condition is veiled in the file, and unveiled everywhere else. The zeros have room
 * for MAX_COUNTERS. One of a kind that this version does not know stays a note. */
void frame_veil(PerfCtrDump *frame, uint64_t *zeros);
void frame_unveil(PerfCtrDump *frame);
