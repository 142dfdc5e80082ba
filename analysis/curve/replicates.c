#include "analysis/curve/replicates.h"
#include "analysis/curve/pace.h"

#include <math.h>

struct reading {
    const Curve *curve;
    Tally *tally;
    struct replicates *replicates;
    size_t runs_each, runs_seen;
    double cpu_ns; /* of the runs in this replicate */
};

struct misses comparable_misses(const PerfHeader *header, const struct totals *totals,
                                double cost_per_work)
{
    const double HARMLESS_SHARE = 0.01;
    double cpu_ns = cost_per_work * totals->cpu_ns / totals->exposure,
           harmless = HARMLESS_SHARE * cpu_ns / header->p_setup->miss_ns;
    struct misses misses = misses_times(misses_per_cpu_ns(&totals->touches, true), cpu_ns);
    return (struct misses){misses.value + harmless, misses.low + harmless, misses.high + harmless};
}

/* Pace has no unit that two programs share. This is what a run would take with no cache taken. */
static double cost_of_a_run(const struct reading *reading, const struct estimate *estimate)
{
    const struct series *visits = reading->tally->visits;
    double spent_ns = 0, at_baseline_ns = 0;
    for (size_t i = 0; i < visits->conditions; i++) {
        double slowdown = relative_cost(estimate, visits->baseline_of, i),
               cpu_ns = visits->at[i]->later.cpu_ns;
        spent_ns += cpu_ns;
        at_baseline_ns += isfinite(slowdown) ? cpu_ns / slowdown : cpu_ns;
    }
    return reading->cpu_ns / (double)reading->runs_each * at_baseline_ns / spent_ns;
}

static void close_replicate(struct reading *reading)
{
    const Curve *curve = reading->curve;
    const struct series *visits = reading->tally->visits;
    struct replicates *replicates = reading->replicates;
    struct estimate estimate;
    estimate_slowdowns(&visits->blocks[curve->work], visits->baseline_of, curve->work, &estimate);
    if (curve->work == WORK_PACE)
        stretch_to_pace(reading->tally, WORK_PACE, &estimate);
    for (size_t i = 0; i < curve->all_count; i++)
        replicates->log_slowdown[i][replicates->count] = NAN;
    for (size_t size = 1; size < visits->conditions; size++) {
        const struct point *point = curve_point_under(curve, visits->at[size]->condition);
        if (point && point != &curve->clock_test)
            replicates->log_slowdown[point - curve->points][replicates->count] =
                log(estimate.at[size].value);
    }
    const struct totals *baseline = telling_totals(visits->at[0]);
    replicates->log_baseline_misses[replicates->count] =
        log(comparable_misses(curve->header, baseline, estimate.baseline_cost).value);
    replicates->log_baseline_cost[replicates->count++] =
        log(curve->work == WORK_PACE ? cost_of_a_run(reading, &estimate) : estimate.baseline_cost);
    reading->cpu_ns = 0;
    tally_restart(reading->tally);
}

static bool add_frame(const PerfCtrDump *frame, void *context, GError **error)
{
    struct reading *reading = context;
    struct replicates *replicates = reading->replicates;
    if (replicates->count == MAX_REPLICATES)
        return true;
    if (frame_is_measurement(frame) && !replicates->began_ns[replicates->count])
        replicates->began_ns[replicates->count] = frame->monotonic_ns;
    if (!tally_add(reading->tally, frame, error))
        return false;
    if (!frame->finished_run || !run_was_measured(frame->finished_run))
        return true;
    reading->cpu_ns += (double)frame->finished_run->cpu_ns;
    if (++reading->runs_seen % reading->runs_each == 0)
        close_replicate(reading);
    return true;
}

struct replicates *read_replicates(const Curve *curve, GError **error)
{
    g_autofree struct replicates *replicates = g_new0(struct replicates, 1);
    if (curve->runs < 2 || curve->work >= WORK_RUN)
        return g_steal_pointer(&replicates);
    struct analysis_options options = {curve->tally->work_text, curve->tally->region_name};
    g_autoptr(Tally) tally = tally_new(curve->header, &options, error);
    struct reading reading = {curve, tally, replicates,
                              (curve->runs + MAX_REPLICATES - 1) / MAX_REPLICATES, 0};
    return tally && curve_each_frame(curve, add_frame, &reading, error)
               ? g_steal_pointer(&replicates)
               : NULL;
}
