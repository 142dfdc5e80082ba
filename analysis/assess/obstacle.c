#include "analysis/assess/obstacle.h"

#include "analysis/curve/pace.h"
#include "base/text.h"

/* What rejected the most samples; FINDING_NONE when none was rejected. */
static enum finding_kind commonest_fault(const struct series *series)
{
    enum finding_kind commonest = FINDING_NONE;
    for (enum finding_kind fault = FINDING_NONE + 1; fault < FINDING_KINDS; fault++)
        if (series->faults[fault] > (commonest ? series->faults[commonest] : 0))
            commonest = fault;
    return commonest;
}

static Finding *why_no_samples(const Curve *curve)
{
    const struct series *series = curve->series;
    enum finding_kind fault = commonest_fault(series);
    if (curve->cpu_ns < INSTANT_CPU_NS && curve->elapsed_ns < 5 * INSTANT_CPU_NS)
        return FINDING(ENDED_AT_ONCE, text_duration(curve->elapsed_ns).text);
    if (curve->cpu_ns < IDLE_SHARE * curve->elapsed_ns &&
        series->faults[FINDING_NONE] * 2 <= series->samples)
        return FINDING(ALWAYS_IDLE);
    if (series->samples == 0)
        return FINDING(EMPTY_RECORDING);
    if (series->faults[FINDING_APART] == series->samples)
        return FINDING(ALWAYS_APART);
    if (series->faults[fault] <= series->samples / 2 || fault == FINDING_NONE)
        return NULL;
    return fault == FINDING_IDLE ? FINDING(ALWAYS_IDLE)
                                 : FINDING(MOSTLY_REJECTED, finding_row(fault)->cause);
}

static Finding *offer(const Curve *curve, Finding *finding, const char *for_a_command)
{
    return is_of_a_service(curve->header) ? finding : finding_offer(finding, for_a_command);
}

Finding *ask_for_other_work(const Curve *curve, Finding *finding)
{
    return is_of_a_service(curve->header)
               ? finding_advise(finding, "give the log of its requests with --requests, or count "
                                         "calls with --work=function:SYMBOL")
               : finding;
}

static Finding *why_no_curve(const Curve *curve)
{
    Finding *reason = why_no_samples(curve);
    if (reason)
        return reason;
    if (!curve->has_cost)
        return FINDING(NO_COST);
    if (curve->header->p_setup->n_sizes_bytes > curve->count && !curve->series->whole_runs &&
        header_has_sweep(curve->header))
        return FINDING(SWEEP_UNFINISHED);
    if (!curve_point_at(curve, 0) || curve->all_count < 2)
        return FINDING(NO_BASELINE);
    if (curve->work == WORK_NONE)
        return ask_for_other_work(curve, FINDING(NO_STEADY_WORK));
    if (work_is_figure(curve->work) && curve->series->whole_runs &&
        curve->series->without_figure * 2 > curve->series->samples)
        return FINDING(FIGURE_MOSTLY_MISSING);
    if (curve->work == WORK_PACE && !curve->work_steady)
        return offer(curve, FINDING(NO_PACE), "use --work=run");
    if (curve->work == WORK_PACE && pace_obstacle(curve->tally))
        return ask_for_other_work(curve, pace_obstacle(curve->tally) == FINDING_PACE_OF_A_STREAM
                                             ? FINDING(PACE_OF_A_STREAM)
                                             : FINDING(PACE_WITHOUT_SLOPE));
    if (work_is_whole(curve->work))
        return FINDING(FEW_ROUNDS, FEWEST_BLOCKS);
    if (!curve->work_steady)
        return FINDING(LITTLE_WORK, work_description(curve->work));
    if (curve->series->blocks[curve->work].count == 0)
        return FINDING(SINGLE_SWEEP);
    return offer(curve, FINDING(FEW_SWEEPS), "repeat it with --runs=auto");
}

void find_obstacle(const Curve *curve, Findings *findings)
{
    const struct series *series = curve->series;
    if (later_runs_did_less(curve->tally))
        FIND(findings, OTHER_JOB);
    else if (curve_figure_jumped(curve))
        FIND(findings, FIGURE_JUMPED, text_number(series->most_figure).text,
             text_number(series->least_figure).text);
    else if (!curve->estimate.has_curve)
        findings_add(findings, why_no_curve(curve));
    else if (!curve->work_steady)
        offer(curve, FIND(findings, BURSTS, work_description(curve->work)), "--work=run");
    else if (!slowest_point(curve_all_points(curve)))
        FIND(findings, NOTHING_TRUSTED);
}
