#include "analysis/assess/verdict.h"

#include "analysis/assess/doubts.h"
#include "base/text.h"

#include <math.h>

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"inconclusive", "insensitive", "sensitive"};
    return names[verdict];
}

bool later_runs_did_less(const Tally *tally)
{
    /* The first run bore the pirates too, so it is set against the dearest of the rest. */
    const double FAR_LESS = 0.3;
    const Run *first = NULL;
    double dearest = NAN;
    for (size_t i = 0; i < tally->runs->len; i++) {
        const Run *run = tally->runs->pdata[i];
        if (!run_was_measured(run) || !run->has_status || run->status != 0)
            continue;
        if (first)
            dearest = fmax(dearest, (double)run->cpu_ns);
        else
            first = run;
    }
    return first && dearest < FAR_LESS * (double)first->cpu_ns;
}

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
    if (!curve_point_at(curve, 0) || curve->count < 2)
        return g_strdup("a single size was measured, so there is no baseline to compare it "
                        "with; sweep with -w or --sizes");
    if (curve->work == WORK_NONE)
        return g_strdup("the target showed no steady work to set its cost against; allow whole "
                        "runs with --runs=auto, or add a progress point");
    if (curve->work == WORK_RUN)
        return g_strdup_printf("fewer than %d good rounds of whole runs were made; raise --runs "
                               "or --budget",
                               FEWEST_BLOCKS);
    if (!curve->work_steady)
        return g_strdup_printf("there were too few %s to serve as work; choose another --work",
                               work_description(curve->work));
    if (curve->series->blocks[curve->work].count == 0)
        return g_strdup("a single sweep gives counters but no slowdown; measure a longer run");
    return g_strdup("too few sweeps to give a slowdown; measure a longer run, or repeat it with "
                    "--runs=auto");
}

static size_t counting_points(const Curve *curve)
{
    size_t count = 0;
    for (size_t i = 0; i < curve->count; i++)
        count += point_counts(&curve->points[i]);
    return count;
}

/* NULL when the points may speak. */
static char *obstacle(const Curve *curve)
{
    if (later_runs_did_less(curve->tally))
        return g_strdup("later runs cost far less than the first, so they did another job; "
                        "restore the starting state with --prepare");
    if (!curve->estimate.has_curve)
        return why_no_curve(curve);
    if (!curve->work_steady)
        return g_strdup_printf("%s came in bursts, which is no measure of work; use --work=run or "
                               "a longer --sample-period",
                               work_description(curve->work));
    if (counting_points(curve) == 0)
        return g_strdup("no point beside the baseline is trusted; the warnings say why");
    return NULL;
}

static void find_knee(Curve *curve)
{
    double bytes = 0, slowdown = 1;
    bool safe = !curve_speed_up(curve);
    curve->safe_bytes = 0;
    for (const struct point *point = curve->points; point < curve->points + curve->count; point++) {
        if (!point_counts(point))
            continue;
        double taken = point_taken_bytes(point), value = point->slowdown.value;
        safe = safe && point->slowdown_high < NOTICEABLE_SLOWDOWN;
        if (safe)
            curve->safe_bytes = taken;
        /* The last crossing: a lone high point further left is noise, not a knee. */
        if (value >= NOTICEABLE_SLOWDOWN && slowdown < NOTICEABLE_SLOWDOWN)
            curve->knee_bytes = round(bytes + (taken - bytes) * (NOTICEABLE_SLOWDOWN - slowdown) /
                                                  (value - slowdown));
        bytes = taken;
        slowdown = value;
    }
    if (curve->verdict != VERDICT_SENSITIVE || curve_speed_up(curve))
        curve->knee_bytes = NAN;
}

static char *sensitive_sentence(const Curve *curve, const struct point *shown)
{
    g_autofree char *room =
        curve->safe_bytes > 0
            ? g_strdup_printf("it can lose %s for under 5%%", text_bytes(curve->safe_bytes).text)
            : g_strdup("even the least that was taken may cost it 5%");
    return g_strdup_printf("Sensitive: it takes %.2f times as long (%.2f to %.2f) with %s of "
                           "shared cache taken, and %s.",
                           shown->slowdown.value, shown->slowdown_low, shown->slowdown_high,
                           text_bytes(point_taken_bytes(shown)).text, room);
}

static void weigh_points(Curve *curve)
{
    double miss = INTERVAL_MISS / (double)counting_points(curve);
    const struct point *surest = NULL, *doubtful = NULL;
    double highest_low = 0, highest_high = 0;
    for (const struct point *point = curve->points; point < curve->points + curve->count; point++) {
        if (!point_counts(point))
            continue;
        double low = slowdown_bound(point->slowdown, miss, -1);
        double high = slowdown_bound(point->slowdown, miss, +1);
        if (low > NOTICEABLE_SLOWDOWN && low > highest_low) {
            surest = point;
            highest_low = low;
        }
        if (high >= NOTICEABLE_SLOWDOWN && high > highest_high) {
            doubtful = point;
            highest_high = high;
        }
    }
    curve->verdict = surest                          ? VERDICT_SENSITIVE
                     : doubtful || blind_spot(curve) ? VERDICT_INCONCLUSIVE
                                                     : VERDICT_INSENSITIVE;
    find_knee(curve);
    if (surest) {
        curve->sentence = sensitive_sentence(curve, surest);
    } else if (doubtful) {
        curve->sentence = g_strdup_printf(
            "Inconclusive: with %s taken the slowdown is %.2f (%.2f to %.2f%s), too uncertain to "
            "put on either side of 5%%; %s would narrow it.",
            text_bytes(point_taken_bytes(doubtful)).text, doubtful->slowdown.value,
            slowdown_bound(doubtful->slowdown, miss, -1), highest_high,
            miss < INTERVAL_MISS ? ", allowing for the number of sizes" : "",
            curve->work == WORK_RUN ? "more runs (--runs, --budget) or a progress point"
            : curve->header->t_setup->has_attached_pid
                ? "a longer --duration or fewer sizes"
                : "a longer run, fewer sizes or --runs=auto");
    } else if (curve->verdict == VERDICT_INCONCLUSIVE) {
        curve->safe_bytes = NAN;
        curve->sentence =
            g_strdup_printf("Inconclusive: no slowdown showed, but %s.", blind_spot(curve));
    } else {
        curve->sentence = g_strdup_printf(
            "Insensitive: it slows by under 5%% with up to %s of shared cache taken, the most "
            "that the pirates held at a trusted point%s.",
            text_bytes(curve->safe_bytes).text,
            curve->work == WORK_RUN ? ", if every run does the same work" : "");
    }
}

void reach_verdict(Curve *curve)
{
    curve->safe_bytes = curve->knee_bytes = NAN;
    g_autofree char *reason = obstacle(curve);
    if (reason)
        curve->sentence = g_strdup_printf("Inconclusive: %s.", reason);
    else
        weigh_points(curve);
}
