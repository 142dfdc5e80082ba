#include "analysis/samples/evidence.h"

#include "proto/condition.h"

#include <math.h>

/* Shares of a sample. */
static const double MOST_LOST_TIME = 0.1;
static const double MOST_SPARED = 0.4;
static const double LEAST_BUSY = 0.01;

static const struct fault_text TEXTS[FAULT_COUNT] = {
    [FAULT_NONE] = {"none", "", ""},
    [FAULT_APART] = {"apart", "the target and the pirates were not under one physical cache",
                     "The host moves this machine's CPUs between caches. Try again, other CPUs "
                     "(-c, -C), or a machine with dedicated cores."},
    [FAULT_SAME_CORE] = {"same-core", "a pirate was on a hyperthread of the target's core",
                         "The host placed two CPUs on one core. Try again, or accept the loss of "
                         "private caches with --allow-sibling."},
    [FAULT_PIRATE_STALLED] = {"pirate-stalled", "a pirate was kept from running",
                              "Keep other programs off the pirates' CPUs, and look for a CPU "
                              "quota with `pirate doctor`."},
    [FAULT_TARGET_STALLED] = {"target-stalled", "the target lost time to the host or was stopped",
                              "Measure when the host is quieter."},
    [FAULT_STRAYED] = {"strayed", "the target or a neighbour left its CPUs and was put back",
                       "Turn off its own pinning, or give its CPUs to -c or -C."},
    [FAULT_UNSCHEDULED] = {"unscheduled", "the counters were not scheduled",
                           "Stop other users of the counters, or use --counters=software."},
    [FAULT_RUN_FAILED] = {"run-failed", "the run did not finish",
                          "A run that ends early says nothing of the whole job."},
    [FAULT_IDLE] = {"idle", "the target was idle",
                    "Idle time counts as neither cost nor slowdown. More load gives more samples."},
    [FAULT_NEIGHBOUR_FAILED] = {"neighbour-failed", "the neighbour had failed",
                                "--log-dir keeps its output."},
};

const struct fault_text *fault_text(enum fault fault)
{
    return &TEXTS[fault];
}

static bool unscheduled(const PerfCtrSample *sample, int index)
{
    return index >= 0 && !sample_counted(sample, index);
}

double spared_share(const PerfCtrDump *frame)
{
    /* The baseline and the clock test are the same wherever the pirates are. */
    if (is_baseline(frame_condition(frame)) || is_clock_test(frame) || !frame->elapsed_ns)
        return 0;
    return fmin((double)frame->out_of_reach_ns / (double)frame->elapsed_ns, 1);
}

enum fault sample_fault(const PerfHeader *header, const struct counter_roles *roles,
                        const PerfCtrDump *frame)
{
    double checks = frame->cache_checks, elapsed_ns = (double)frame->elapsed_ns;
    if (frame->has_neighbour_status)
        return FAULT_NEIGHBOUR_FAILED;
    bool apart = frame->cache_apart > MOST_FAILED_CHECKS * checks;
    /* The rest of such a run can be told from the part that was spared. */
    if (frame->has_out_of_reach_ns)
        apart = frame->cache_apart > 0 && spared_share(frame) > MOST_SPARED;
    if (apart)
        return FAULT_APART;
    /* One pirate is enough to take the target's private caches. */
    if (frame->same_core > MOST_FAILED_CHECKS * checks / MAX(frame->n_p_sample, 1) &&
        !header->p_setup->sibling)
        return FAULT_SAME_CORE;
    if ((double)frame->pirate_lost_ns - (double)frame->out_of_reach_ns >
        MOST_LOST_TIME * elapsed_ns)
        return FAULT_PIRATE_STALLED;
    if ((double)frame->target_lost_ns > MOST_LOST_TIME * elapsed_ns)
        return FAULT_TARGET_STALLED;
    if (frame->strayed)
        return FAULT_STRAYED;
    if (frame->kind == PERF_CTR_DUMP__KIND__WHOLE_RUN && frame->unfinished)
        return FAULT_RUN_FAILED;
    if (frame->has_cpu_ns && (double)frame->cpu_ns < LEAST_BUSY * elapsed_ns)
        return FAULT_IDLE;
    if (unscheduled(frame->t_sample, roles->target[ROLE__INSTRUCTIONS]) ||
        unscheduled(frame->t_sample, roles->target[ROLE__CYCLES]))
        return FAULT_UNSCHEDULED;
    return FAULT_NONE;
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
