#include "analysis/assess/warnings.h"

#include "analysis/findings/notice.h"
#include "base/text.h"

#include <math.h>

/* Past these, a slowdown of 5% could be lost or made up. */
static const double MOST_UNCOUNTED_SHARE = 0.2, MOST_BASELINE_SPREAD = 0.25,
                    MOST_STOLEN_SHARE = 0.05, MOST_FREQUENCY_CHANGE = 0.1;

/* Steal time is counted by the tick, which is too coarse for less. */
static const double SHORTEST_STEAL_SPAN_NS = 1e9;

static void about_the_file(const Curve *curve, Findings *findings)
{
    const Tally *tally = curve->tally;
    if (curve->cut_at_byte)
        FIND(findings, CUT_IN_A_FRAME, curve->cut_at_byte);
    else if (!curve->complete)
        FIND(findings, NO_LAST_FRAME);
    if (tally->ended && tally->end.cause == END__CAUSE__INTERRUPTED)
        FIND(findings, INTERRUPTED);
    if (header_is_original(curve->header))
        FIND(findings, ORIGINAL_FORMAT);
    for (size_t i = 0; i < tally->notices->len; i++)
        findings_add(findings, finding_of_notice(tally->notices->pdata[i]));
}

static void about_rejections(const Curve *curve, Findings *findings)
{
    const struct series *series = curve->series;
    for (enum finding_kind fault = FINDING_NONE + 1; fault < FINDING_KINDS; fault++) {
        bool persists =
            (double)series->faults[fault] > PERSISTENT_SHARE * (double)series->samples &&
            series->samples > 2;
        if (persists || (fault == FINDING_STRAYED && series->faults[fault]))
            findings_add(
                findings,
                finding_new(fault, "%" PRIu64 " of %" PRIu64 " samples were left out because %s",
                            series->faults[fault], series->samples, finding_row(fault)->cause));
    }
    if (series->multiplexed)
        FIND(findings, MULTIPLEXED, series->multiplexed, series->samples);
}

static void about_the_pirates(const Curve *curve, Findings *findings)
{
    const struct point *slipped = NULL, *blind = NULL;
    for (const struct point *point = curve->points + curve->count; point-- > curve->points;) {
        if (point->fault == FINDING_HELD_TOO_LITTLE || point->fault == FINDING_PIRATE_MISSED ||
            point->fault == FINDING_PIRATE_SLOWED)
            slipped = point;
        if (point->fault == FINDING_NO_EVIDENCE)
            blind = point;
    }
    if (slipped)
        FIND(findings, SIZES_NOT_HELD, text_bytes(slipped->requested_bytes).text);
    if (blind)
        findings_add(findings, curve->header->p_setup->never_waits ? FINDING(KERNEL_NEVER_WAITS)
                                                                   : FINDING(HOLD_UNSEEN));
    EACH_OF (point, curve_points_of(curve, PRESSURE_BANDWIDTH))
        if (point->fault == FINDING_LOST_CACHE) {
            FIND(findings, RATES_TOOK_CACHE, text_number(point->gb_per_s).text);
            break;
        }
    if (curve->header->p_setup->sibling)
        FIND(findings, SIBLING);
}

static bool disagree(struct slowdown a, struct slowdown b)
{
    const double MATERIAL = 1.1;
    struct slowdown low = a.value < b.value ? a : b, high = a.value < b.value ? b : a;
    return high.value > MATERIAL * low.value &&
           slowdown_bound(high, INTERVAL_MISS, -1) > slowdown_bound(low, INTERVAL_MISS, +1);
}

static void about_other_work(const Curve *curve, Findings *findings)
{
    const struct point *worst = curve_worst_point(curve);
    const struct series *visits = curve->tally->visits;
    if (!worst || curve->series != visits)
        return;
    for (enum work kind = 0; kind < WORK_RUN; kind++) {
        if (kind == curve->work || work_is_pace(kind) || kind == WORK_FAULTS ||
            !work_is_steady(&visits->census[kind], kind))
            continue;
        struct estimate other;
        estimate_slowdowns(&visits->blocks[kind], visits->baseline_of, kind, &other);
        for (size_t size = 1; size < visits->conditions; size++) {
            const struct point *point = curve_point_under(curve, visits->at[size]->condition);
            if (!point || point->condition.kind != PRESSURE_CACHE || !point_counts(point) ||
                !disagree(point->slowdown, other.at[size]))
                continue;
            FIND(findings, WORK_DISAGREES, text_bytes(point->requested_bytes).text,
                 point->slowdown.value, work_description(curve->work), other.at[size].value,
                 work_description(kind));
            return;
        }
    }
}

static void about_the_work(const Curve *curve, Findings *findings)
{
    const struct series *series = curve->series;
    const Tally *tally = curve->tally;
    if (tally->work.kind == WORK_PROGRESS && tally->visits->census[WORK_PROGRESS].with_work == 0)
        FIND(findings, NO_PROGRESS);
    if (cost_is_cycles(&tally->scope) && !header_is_original(curve->header) &&
        !curve->header->t_setup->counts_kernel &&
        series->kernel_ns > MOST_UNCOUNTED_SHARE * series->cpu_ns)
        FIND(findings, KERNEL_UNCOUNTED, 100 * series->kernel_ns / series->cpu_ns);
    if (!curve->estimate.has_curve)
        return;
    if (curve->estimate.baseline_spread > MOST_BASELINE_SPREAD)
        FIND(findings, UNSTEADY_BASELINE, 100 * curve->estimate.baseline_spread);
    about_other_work(curve, findings);
}

static void about_the_host(const Curve *curve, Findings *findings)
{
    const GPtrArray *runs = curve->tally->runs;
    const Run *first = runs->len ? runs->pdata[0] : NULL;
    const Run *last = runs->len ? runs->pdata[runs->len - 1] : NULL;
    if (!first || !first->before || !last->after)
        return;
    const HostState *before = first->before, *after = last->after;
    double span_ns = (double)(last->monotonic_ns + last->elapsed_ns - first->monotonic_ns);
    double cpus = cpus_measuring(curve->header);
    double stolen = stolen_share(curve->header, before, after, span_ns);
    if (stolen > MOST_STOLEN_SHARE && span_ns > SHORTEST_STEAL_SPAN_NS)
        FIND(findings, HOST_STEAL, 100 * stolen);
    if (after->throttled_ns > before->throttled_ns)
        FIND(findings, CPU_QUOTA,
             text_duration((double)(after->throttled_ns - before->throttled_ns)).text);
    if (after->target_throttled_ns > before->target_throttled_ns)
        FIND(
            findings, TARGET_QUOTA,
            text_duration((double)(after->target_throttled_ns - before->target_throttled_ns)).text);
    /* The target's own threads are part of the load. */
    bool own_load = curve->tally->visits->several_busy > 0 ||
                    curve->tally->whole_runs->several_busy > 0 ||
                    curve->header->p_setup->n_neighbours || curve->header->t_setup->has_client;
    if ((after->load - before->load > cpus + 1 && !own_load) || before->load - after->load > 2)
        FIND(findings, LOAD_CHANGED, before->load, after->load);
    /* An idle CPU's frequency says nothing, so only ends of runs are compared. */
    double early_khz = first->after ? (double)first->after->frequency_khz : 0;
    if (early_khz > 0 && fabs((double)after->frequency_khz / early_khz - 1) > MOST_FREQUENCY_CHANGE)
        FIND(findings, FREQUENCY_CHANGED, early_khz / 1e3, (double)after->frequency_khz / 1e3);
}

void find_warnings(const Curve *curve, Findings *findings)
{
    about_the_file(curve, findings);
    about_rejections(curve, findings);
    about_the_pirates(curve, findings);
    about_the_work(curve, findings);
    about_the_host(curve, findings);
}
