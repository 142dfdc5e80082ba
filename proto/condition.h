/* What the target runs beside: one kind of pressure, at one level. */
#pragma once

#include "proto/stream.h"

enum pressure_kind { PRESSURE_CACHE, PRESSURE_KINDS };

/* The level is in the kind's own unit. Every kind shares one baseline: no cache taken. */
struct condition {
    enum pressure_kind kind;
    uint64_t level;
};

static inline struct condition cache_taken(uint64_t bytes)
{
    return (struct condition){PRESSURE_CACHE, bytes};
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
    return cache_taken(frame_requested_bytes(frame));
}
