#include "analysis/assess/obstacle.h"

#include "base/text.h"

/* The fault that rejected the most samples; FAULT_NONE when none was rejected. */
static enum fault commonest_fault(const struct series *series)
{
    enum fault commonest = FAULT_NONE;
    for (enum fault fault = FAULT_NONE + 1; fault < FAULT_COUNT; fault++)
        if (series->faults[fault] > (commonest ? series->faults[commonest] : 0))
            commonest = fault;
    return commonest;
}

static char *why_no_samples(const Curve *curve)
{
    const struct series *series = curve->series;
    enum fault fault = commonest_fault(series);
    if (curve->cpu_ns < INSTANT_CPU_NS && curve->elapsed_ns < 5 * INSTANT_CPU_NS)
        return g_strdup_printf("the command ended after %s, too soon to measure; give it a job "
                               "of a few seconds",
                               text_duration(curve->elapsed_ns).text);
    if (curve->cpu_ns < IDLE_SHARE * curve->elapsed_ns &&
        series->faults[FAULT_NONE] * 2 <= series->samples)
        return g_strdup("the target was idle; measure it while it has work to do");
    if (series->samples == 0)
        return g_strdup("the recording holds no samples; measure a job of a few seconds");
    if (series->faults[FAULT_APART] == series->samples)
        return g_strdup("the CPUs never shared a physical cache, so the pirates took nothing from "
                        "the target; try again, or other CPUs");
    if (series->faults[fault] <= series->samples / 2 || fault == FAULT_NONE)
        return NULL;
    return g_strdup_printf("in most samples %s; %s", fault_text(fault)->cause,
                           fault == FAULT_IDLE ? "measure it while it has work to do"
                                               : "see the warnings for what to change");
}

static char *why_no_curve(const Curve *curve)
{
    char *reason = why_no_samples(curve);
    if (reason)
        return reason;
    if (!curve->has_cost)
        return g_strdup("no cost was counted (neither cycles nor CPU time), so there is no "
                        "slowdown; record again with cycles among the events");
    if (curve->header->p_setup->n_sizes_bytes > curve->count && !curve->series->whole_runs &&
        header_has_sweep(curve->header))
        return g_strdup("the run ended before one sweep of the sizes was over; ask for fewer "
                        "sizes, or measure a longer run");
    if (!curve_point_at(curve, 0) || curve->all_count < 2)
        return g_strdup("a single size was measured, so there is no baseline to compare it "
                        "with; sweep with -w or --sizes");
    if (curve->work == WORK_NONE && !can_be_run_whole(curve->header))
        return g_strdup("the target showed no steady work to set its cost against; give the log of "
                        "its requests with --requests, or count calls with --work=function:SYMBOL");
    if (curve->work == WORK_NONE)
        return g_strdup("the target showed no steady work to set its cost against; allow whole "
                        "runs with --runs=auto, or add a progress point");
    if (work_is_figure(curve->work) && curve->series->without_figure * 2 > curve->series->samples)
        return g_strdup("most runs gave no figure; the warnings show their output");
    if (work_is_whole(curve->work))
        return g_strdup_printf("fewer than %d good rounds of whole runs were made; raise --runs "
                               "or --budget",
                               FEWEST_BLOCKS);
    if (!curve->work_steady)
        return g_strdup_printf("there were too few %s to serve as work; choose another --work",
                               work_description(curve->work));
    if (curve->series->blocks[curve->work].count == 0)
        return g_strdup("a single sweep gives counters but no slowdown; measure a longer run");
    return g_strconcat("too few sweeps to give a slowdown; measure a longer run",
                       can_be_run_whole(curve->header) ? ", or repeat it with --runs=auto" : "",
                       NULL);
}

char *find_obstacle(const Curve *curve)
{
    if (later_runs_did_less(curve->tally))
        return g_strdup("later runs cost far less than the first, so they did another job; "
                        "restore the starting state with --prepare");
    if (!curve->estimate.has_curve)
        return why_no_curve(curve);
    if (!curve->work_steady)
        return g_strdup_printf(
            "%s came in bursts, which is no measure of work; use %sa longer --sample-period",
            work_description(curve->work), can_be_run_whole(curve->header) ? "--work=run or " : "");
    if (!slowest_point(curve_all_points(curve)))
        return g_strdup("no point beside the baseline is trusted; the warnings say why");
    return NULL;
}
