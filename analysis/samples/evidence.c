#include "analysis/samples/evidence.h"

#include "proto/condition.h"

#include <math.h>

/* Shares of a sample. */
static const double MOST_LOST_TIME = 0.1;
static const double MOST_SPARED = 0.4;
static const double LEAST_BUSY = 0.01;

static bool unscheduled(const PerfCtrSample *sample, int index)
{
    return index >= 0 && !sample_counted(sample, index);
}

double spared_share(const PerfCtrDump *frame)
{
    /* The baselines and the clock test take next to no cache, wherever the pirates are. */
    if (is_either_baseline(frame_condition(frame)) || is_clock_test(frame) || !frame->elapsed_ns)
        return 0;
    return fmin((double)frame->out_of_reach_ns / (double)frame->elapsed_ns, 1);
}

enum finding_kind sample_fault(const PerfHeader *header, const struct counter_roles *roles,
                               const PerfCtrDump *frame)
{
    double checks = frame->cache_checks, elapsed_ns = (double)frame->elapsed_ns;
    if (frame->has_neighbour_status)
        return FINDING_AFTER_NEIGHBOUR_FAILED;
    bool apart = frame->cache_apart > MOST_FAILED_CHECKS * checks;
    /* The rest of such a run can be told from the part that was spared. */
    if (frame->has_out_of_reach_ns)
        apart = frame->cache_apart > 0 && spared_share(frame) > MOST_SPARED;
    if (apart)
        return FINDING_APART;
    /* One pirate is enough to take the target's private caches. */
    if (frame->same_core > MOST_FAILED_CHECKS * checks / MAX(frame->n_p_sample, 1) &&
        !header->p_setup->sibling)
        return FINDING_SAME_CORE;
    if ((double)frame->pirate_lost_ns - (double)frame->out_of_reach_ns >
        MOST_LOST_TIME * elapsed_ns)
        return FINDING_PIRATE_STALLED;
    if ((double)frame->target_lost_ns > MOST_LOST_TIME * elapsed_ns)
        return FINDING_TARGET_STALLED;
    if (frame->strayed)
        return FINDING_STRAYED;
    if (frame->kind == PERF_CTR_DUMP__KIND__WHOLE_RUN && frame->unfinished)
        return FINDING_RUN_FAILED;
    if (frame->has_cpu_ns && (double)frame->cpu_ns < LEAST_BUSY * elapsed_ns)
        return FINDING_IDLE;
    if (unscheduled(frame->t_sample, roles->target[ROLE__INSTRUCTIONS]) ||
        unscheduled(frame->t_sample, roles->target[ROLE__CYCLES]))
        return FINDING_UNSCHEDULED;
    return FINDING_NONE;
}

double held_of_cached(const PerfHeader *header, double cached_bytes, double requested_bytes)
{
    return CLAMP(cached_bytes - (double)header->p_setup->private_bytes, 0, requested_bytes);
}

double sample_held_bytes(const PerfHeader *header, const PerfCtrDump *frame)
{
    if (frame_requested_bytes(frame) == 0)
        return 0;
    if (!frame->held_probes)
        return NAN;
    return held_of_cached(header,
                          (double)frame->walked_bytes * frame->held_hits / frame->held_probes,
                          frame_requested_bytes(frame));
}
