#include "analysis/assess/compare/scan.h"

#include "analysis/assess/compare/change.h"
#include "base/statistics.h"

#include <math.h>

/* One value's cost in one case, run by run. */
struct costs {
    struct point within; /* what its own interval says, for want of several runs */
    size_t runs;
    double logs[MAX_REPLICATES];
    uint64_t began_ns[MAX_REPLICATES];
};

static const Curve *curve_of(const Scan *scan, size_t index)
{
    return scan->of[index].assessment->curve;
}

static bool all_last_alike(const Scan *scan)
{
    const double ALIKE = 1.02, START_UP_NS = 2e7;
    double shortest_ns = INFINITY, longest_ns = 0;
    for (size_t i = 0; i < scan->count; i++) {
        shortest_ns = fmin(shortest_ns, curve_of(scan, i)->elapsed_ns);
        longest_ns = fmax(longest_ns, curve_of(scan, i)->elapsed_ns);
    }
    return longest_ns <= ALIKE * shortest_ns + START_UP_NS;
}

/* The parameter may change the unit of work, as a block size does, so the cost is that of a run.
 * But runs of a set time all cost the same, and the user who names the work vouches for it. */
static bool goes_by_runs(const Scan *scan)
{
    const Curve *first = curve_of(scan, 0);
    bool same_work = true;
    for (size_t i = 1; i < scan->count; i++)
        same_work &= curve_of(scan, i)->work == first->work &&
                     g_strcmp0(curve_of(scan, i)->tally->work.name, first->tally->work.name) == 0;
    return first->work == WORK_RUN || first->work == WORK_INSTRUCTIONS ||
           (!work_is_figure(first->work) &&
            (!same_work || (first->tally->work.kind == WORK_AUTO && !all_last_alike(scan))));
}

/* A sweeping run did part of its work under each condition. */
static double cpu_ns_alone(const Curve *curve)
{
    double spent_ns = 0, alone_ns = 0;
    EACH_OF (point, curve_all_points(curve))
        if (isfinite(point->slowdown.value)) {
            spent_ns += point->totals->cpu_ns;
            alone_ns += point->totals->cpu_ns / point->relative_cost;
        }
    const struct totals *baseline = curve_point_at(curve, 0)->totals;
    return curve->work == WORK_RUN
               ? curve->estimate.baseline_cost * baseline->cpu_ns / baseline->exposure
               : curve->cpu_ns * alone_ns / spent_ns;
}

static double scale_of(const Scan *scan, const Assessment *assessment)
{
    const Curve *curve = assessment->curve;
    const Finding *obstacle = obstacle_of(assessment);
    const struct point *baseline = curve_point_at(curve, 0);
    if (!baseline || !point_is_trusted(baseline) || !curve->estimate.has_curve ||
        !curve->has_cost || job_failed(curve) || curve_figure_jumped(curve) ||
        (obstacle && obstacle->kind == FINDING_OTHER_JOB) ||
        (curve->clock == CLOCK_TIED && !work_is_figure(curve->work)))
        return NAN;
    if (scan->per_run)
        return cpu_ns_alone(curve) / curve->estimate.baseline_cost;
    return may_be_of_other_units(curve->estimate.baseline_cost,
                                 curve_of(scan, 0)->estimate.baseline_cost) &&
                   work_is_figure(curve->work) && !curve->tally->figure_has_unit
               ? NAN
               : 1;
}

/* The hardest pressure that all of them trust. */
static const struct point *common_point(const Scan *scan, const Curve **of)
{
    const struct point *found = NULL;
    for (size_t i = scan->count; i-- > 0;)
        *of = isfinite(scan->of[i].scale) ? curve_of(scan, i) : *of;
    EACH_OF (point, *of ? curve_all_points(*of) : (struct points){0}) {
        bool common = true;
        for (size_t i = 0; i < scan->count; i++) {
            const struct point *like = curve_point_like(curve_of(scan, i), *of, point);
            common &= isnan(scan->of[i].scale) || (like && point_counts(like));
        }
        found = common ? point : found;
    }
    return found;
}

/* Of whole runs, a round holds one of each value, so the rounds are what is paired. */
static void add_rounds(struct costs *costs, const struct scanned *scanned,
                       struct condition condition)
{
    const Curve *curve = scanned->assessment->curve;
    const struct blocks *rounds = &curve->series->blocks[curve->work];
    size_t index = 0;
    while (!same_condition(curve->series->at[index]->condition, condition))
        index++;
    struct cell pooled[MAX_REPLICATES] = {{0}};
    costs->runs = MIN(rounds->count, MAX_REPLICATES);
    for (size_t round = 0; round < rounds->count; round++) {
        struct cell *sum = &pooled[round * costs->runs / rounds->count],
                    cell = blocks_cell(rounds, index, round);
        *sum = (struct cell){sum->cost + cell.cost, sum->work + cell.work};
    }
    for (size_t i = 0; i < costs->runs; i++)
        costs->logs[i] = log(scanned->scale * pooled[i].cost / pooled[i].work);
}

static struct costs costs_at(const struct scanned *scanned, const struct replicates *replicates,
                             const struct point *point)
{
    const Curve *curve = scanned->assessment->curve;
    bool alone = point && is_baseline(point->condition);
    struct costs costs = {{.slowdown = {NAN, NAN}}};
    if (!point || isnan(scanned->scale))
        return costs;
    struct slowdown within = baseline_cost_of(curve);
    within.value *= scanned->scale * (alone ? 1 : point->relative_cost);
    if (!alone) {
        within.log_error = hypot(within.log_error, point->slowdown.log_error);
        within.blocks = MIN(within.blocks, point->slowdown.blocks);
    }
    costs.within.slowdown = within;
    if (work_is_whole(curve->work))
        add_rounds(&costs, scanned, point->condition);
    double own_baseline = alone ? 1 : point->relative_cost / point->slowdown.value;
    for (size_t run = 0; run < replicates->count; costs.runs = ++run) {
        costs.logs[run] = log(scanned->scale * own_baseline) + replicates->log_baseline_cost[run] +
                          (alone ? 0 : replicates->log_slowdown[point - curve->points][run]);
        costs.began_ns[run] = replicates->began_ns[run];
    }
    return costs;
}

static struct scanned_cost sum_up(const struct costs *costs)
{
    struct moments logs = {0};
    for (size_t run = 0; run < costs->runs; run++)
        if (isfinite(costs->logs[run]))
            moments_add(&logs, costs->logs[run]);
    struct slowdown cost = logs.count >= 2 ? mean_of_logs(&logs) : costs->within.slowdown;
    return (struct scanned_cost){cost.value, slowdown_bound(cost, INTERVAL_MISS, -1),
                                 slowdown_bound(cost, INTERVAL_MISS, +1), NAN};
}

static enum standing_in_scan place_against(const struct costs *lowest, const struct costs *other,
                                           size_t values)
{
    /* The lowest was picked from among them, and the scan looks again after each turn. */
    const double MISS = 0.04, LEAST_GAP = 1.01;
    double miss = MISS / (double)values;
    struct change change = estimate_change(
        (struct runs_at_size[]){{&lowest->within, lowest->runs, lowest->logs, lowest->began_ns},
                                {&other->within, other->runs, other->logs, other->began_ns}},
        true, CANDIDATE_SIDE);
    return slowdown_bound(change.ratio, miss, -1) > LEAST_GAP ? STANDS_BEHIND
           : slowdown_bound(change.ratio, INTERVAL_MISS, +1) < NOTICEABLE_SLOWDOWN &&
                   slowdown_bound(change.ratio, INTERVAL_MISS, -1) > 1 / NOTICEABLE_SLOWDOWN
               ? STANDS_FIRST
               : STANDS_UNKNOWN;
}

static struct scan_ranking rank(Scan *scan, enum scan_case which, const struct costs *costs)
{
    size_t lowest = 0, first = 0, unknown = 0;
    bool may_go_by_the_clock = false;
    for (size_t i = 0; i < scan->count; i++) {
        scan->of[i].in[which] = sum_up(&costs[i]);
        if (scan->of[i].in[which].value < scan->of[lowest].in[which].value ||
            isnan(scan->of[lowest].in[which].value))
            lowest = i;
    }
    if (isnan(scan->of[lowest].in[which].value))
        return (struct scan_ranking){RANKED_OPEN};
    for (size_t i = 0; i < scan->count; i++) {
        struct scanned_cost *cost = &scan->of[i].in[which];
        cost->over_lowest = cost->value / scan->of[lowest].in[which].value;
        cost->stands =
            i == lowest ? STANDS_FIRST : place_against(&costs[lowest], &costs[i], scan->count);
        first += cost->stands == STANDS_FIRST;
        unknown += cost->stands == STANDS_UNKNOWN;
        /* Runs of a set time would tie whatever they got done. */
        may_go_by_the_clock |=
            cost->stands == STANDS_FIRST && scan->per_run &&
            (curve_of(scan, i)->work != WORK_RUN ? all_last_alike(scan)
                                                 : curve_of(scan, i)->clock != CLOCK_PASSED);
    }
    return (struct scan_ranking){unknown || (first > 1 && may_go_by_the_clock) ? RANKED_OPEN
                                 : first > 1                                   ? RANKED_TIE
                                                                               : RANKED_BEST,
                                 &scan->of[lowest]};
}

Scan *scan_new(const GPtrArray *assessments, char *const *values, GError **error)
{
    g_assert(assessments->len > 0 && assessments->len <= MAX_SCANNED);
    g_autofree Scan *scan = g_new0(Scan, 1);
    g_autofree struct costs *costs = g_new(struct costs, (size_t)CASES * MAX_SCANNED);
    scan->count = assessments->len;
    for (size_t i = 0; i < assessments->len; i++)
        scan->of[i] = (struct scanned){assessments->pdata[i], values[i]};
    scan->per_run = goes_by_runs(scan);
    scan->cost_unit = scan->per_run ? "ns" : curve_cost_unit(curve_of(scan, 0));
    scan->spread_known = true;
    for (size_t i = 0; i < scan->count; i++)
        scan->of[i].scale = scale_of(scan, scan->of[i].assessment);
    const Curve *crowded_of = NULL;
    scan->crowded = common_point(scan, &crowded_of);
    for (size_t i = 0; i < scan->count; i++) {
        const Curve *curve = curve_of(scan, i);
        g_autofree struct replicates *replicates = read_replicates(curve, error);
        if (!replicates)
            return NULL;
        scan->spread_known &= replicates->count >= 2 || work_is_whole(curve->work);
        costs[i] = costs_at(&scan->of[i], replicates, curve_point_at(curve, 0));
        costs[MAX_SCANNED + i] =
            costs_at(&scan->of[i], replicates,
                     scan->crowded ? curve_point_like(curve, crowded_of, scan->crowded) : NULL);
    }
    for (enum scan_case which = 0; which < CASES; which++)
        scan->rankings[which] = rank(scan, which, costs + (size_t)which * MAX_SCANNED);
    return g_steal_pointer(&scan);
}

bool scan_is_settled(const Scan *scan)
{
    return scan->spread_known && scan->rankings[CASE_ALONE].outcome != RANKED_OPEN &&
           scan->rankings[CASE_CROWDED].outcome != RANKED_OPEN;
}
