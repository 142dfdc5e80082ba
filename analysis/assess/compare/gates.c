#include "analysis/assess/compare/gates.h"

#include "analysis/findings/wording.h"
#include "base/statistics.h"

#include <math.h>

/* Keeps the gravest outcome, and the first words for it. */
G_GNUC_PRINTF(3, 4)
static void find(Comparison *comparison, enum outcome_of_comparison outcome, const char *format,
                 ...)
{
    static const char *const openings[] = {[COMPARED_SAME] = "No regression",
                                           [COMPARED_BETTER] = "No regression",
                                           [COMPARED_UNDECIDED] = "Undecided",
                                           [COMPARED_WORSE] = "Regression"};
    if (outcome <= comparison->outcome)
        return;
    DECLARE_FORMATTED(text, format);
    g_free(comparison->sentence);
    comparison->outcome = outcome;
    comparison->sentence = g_strdup_printf("%s: %s.", openings[outcome], text);
}

/* Returns whether it was a rise, or may have been. */
static bool find_rise(Comparison *comparison, const struct change *change, const char *move,
                      double threshold)
{
    if (change->finding == CHANGE_RISE)
        find(comparison, COMPARED_WORSE, "%s, past the threshold of %g%% and the noise", move,
             100 * threshold);
    else if (change->finding == CHANGE_UNSURE)
        find(comparison, COMPARED_UNDECIDED,
             "%s, but there are too few runs to tell that from noise; raise --runs or --budget",
             move);
    else if (change->finding == CHANGE_BY_ORDER)
        find(comparison, COMPARED_UNDECIDED,
             "%s, but the order of the runs could explain that; measure again with --record and "
             "more runs",
             move);
    return change->finding >= CHANGE_RISE;
}

/* At the edge of what the pirates can hold, chance decides which side is trusted. */
static bool is_held_alike(const struct point *point, const struct point *other)
{
    return other->fault == FINDING_HELD_TOO_LITTLE &&
           other->held_bytes >= LEAST_HELD_SHARE * point->held_bytes;
}

/* The candidate may be worst just where it was not measured. */
static const struct point *size_of_baseline_alone(const Curve *baseline, const Curve *candidate)
{
    double reach_bytes = 0;
    EACH_POINT (point, candidate)
        reach_bytes = point_counts(point) ? point->requested_bytes : reach_bytes;
    EACH_OF (point, curve_all_points(baseline)) {
        const struct point *other = curve_point_like(candidate, baseline, point);
        if (point_counts(point) && curve_was_asked_for(baseline, point) &&
            (other ? !point_counts(other) && !is_held_alike(point, other)
                   : !(point->requested_bytes <= reach_bytes)))
            return point;
    }
    return NULL;
}

/* Pace may read too high for one program and not for another. This is the log of the most. */
static double excess_of(const Comparison *comparison, enum side side, const struct point *point)
{
    return curve_point_like(comparison->sides[side]->curve, comparison->sides[BASELINE_SIDE]->curve,
                            point)
        ->slowdown.log_excess;
}

static void gate_sensitivity(Comparison *comparison, double threshold)
{
    const struct change *telling = most_telling_change(comparison->changes, comparison->count);
    const struct point *unmatched = size_of_baseline_alone(
        comparison->sides[BASELINE_SIDE]->curve, comparison->sides[CANDIDATE_SIDE]->curve);
    const PerfHeader *header = comparison->sides[BASELINE_SIDE]->curve->header;
    g_autofree char *when = point_circumstance(header, telling->point);
    g_autofree char *lacking = unmatched ? point_name(header, unmatched) : NULL;
    g_autofree char *move = g_strdup_printf(
        "%s the slowdown went from %.2f to %.2f (%+.0f%%)", when, telling->slowdown[BASELINE_SIDE],
        telling->slowdown[CANDIDATE_SIDE], 100 * (telling->ratio.value - 1));
    double highest = 1;
    for (size_t i = 0; i < comparison->count; i++)
        highest = fmax(highest,
                       slowdown_bound(comparison->changes[i].ratio, INTERVAL_MISS, +1) *
                           exp(excess_of(comparison, BASELINE_SIDE, comparison->changes[i].point)));
    if (telling->finding == CHANGE_RISE &&
        telling->ratio.value <=
            (1 + threshold) * exp(excess_of(comparison, CANDIDATE_SIDE, telling->point))) {
        find(comparison, COMPARED_UNDECIDED,
             "%s, but pace can overstate by that much; measure again with --work=run", move);
        return;
    }
    if (find_rise(comparison, telling, move, threshold))
        return;
    comparison->curves_fall_short |= unmatched != NULL;
    if (unmatched)
        find(comparison, COMPARED_UNDECIDED,
             "no regression showed, but %s is trusted only in the baseline; record both with %s",
             lacking,
             unmatched->condition.kind == PRESSURE_CACHE
                 ? "--sizes that the pirates can hold beside each"
                 : "the same --pressure and --with");
    else if (telling->finding == CHANGE_FALL)
        find(comparison, COMPARED_BETTER, "the candidate depends on %s less; %s",
             telling->point->condition.kind == PRESSURE_NEIGHBOUR
                 ? "its neighbour"
                 : pressure_name(telling->point->condition.kind),
             move);
    else
        find(comparison, COMPARED_SAME,
             "no rise in slowdown passes both the threshold of %g%% and the noise, which could "
             "hide one of up to %.0f%%",
             100 * threshold, 100 * (highest - 1));
}

static void gate_working_set(Comparison *comparison, double threshold)
{
    const double BETWEEN_RECORDINGS = 0.1; /* by which one program's working set varies */
    const struct working_set *old = &comparison->sides[BASELINE_SIDE]->working_set,
                             *new = &comparison->sides[CANDIDATE_SIDE]->working_set;
    double margin = 1 + fmax(threshold, BETWEEN_RECORDINGS);
    g_autofree char *move = g_strdup_printf("the working set went from %s to %s",
                                            working_set_text(old).text, working_set_text(new).text);
    bool grew =
        new->held.bytes > margin * old->held.bytes &&occupancy_is_surely_less(old->held, new->held);
    if (old->bound == BOUND_UNKNOWN || new->bound == BOUND_UNKNOWN)
        find(comparison, COMPARED_UNDECIDED, "%s; `pirate report` says why one is unknown", move);
    else if (grew && new->bound != BOUND_AT_MOST && old->bound != BOUND_AT_LEAST)
        find(comparison, COMPARED_WORSE, "%s", move);
    else if (may_need_more(comparison->sides[CANDIDATE_SIDE]))
        find(comparison, COMPARED_UNDECIDED,
             "%s, so it may have grown; measure where more of the cache is free", move);
    else if (grew || (old->bound == BOUND_AT_MOST && new->bound == BOUND_MEASURED &&
                      !occupancy_is_surely_less(new->held, old->held)))
        find(comparison, COMPARED_UNDECIDED,
             "%s, and such bounds leave open whether it grew; hold the candidate to a budget with "
             "`pirate check`",
             move);
    else
        find(comparison, COMPARED_SAME, "%s", move);
}

static char *describe_cost(const struct change *cost)
{
    return g_strdup_printf(
        "with no cache taken the candidate costs %.2f times as much (%.2f to %.2f)",
        cost->ratio.value, slowdown_bound(cost->ratio, INTERVAL_MISS, -1),
        slowdown_bound(cost->ratio, INTERVAL_MISS, +1));
}

static void gate_cost(Comparison *comparison, double threshold)
{
    if (isnan(comparison->cost.ratio.value)) {
        find(comparison, COMPARED_UNDECIDED,
             "they have no unit of work in common that covers the job; choose one with --work");
        return;
    }
    g_autofree char *move = describe_cost(&comparison->cost);
    if (!find_rise(comparison, &comparison->cost, move, threshold))
        find(comparison, COMPARED_SAME, "%s", move);
}

static bool misses_have_a_bound(const Comparison *comparison, enum side side)
{
    return !findings_with_code(comparison->sides[side]->findings,
                               finding_row(FINDING_MISSES_UNBOUNDED)->code);
}

static void gate_misses(Comparison *comparison, double threshold)
{
    const struct change *misses = &comparison->misses;
    if (isnan(misses->ratio.value)) {
        find(comparison, COMPARED_UNDECIDED,
             "their misses are not both known for the same unit of work; record with "
             "--probe=inside, and choose one with --work");
        return;
    }
    g_autofree char *move = g_strdup_printf(
        "with no cache taken the candidate has %.2f times as many misses (%.2f to %.2f)",
        misses->ratio.value, slowdown_bound(misses->ratio, INTERVAL_MISS, -1),
        slowdown_bound(misses->ratio, INTERVAL_MISS, +1));
    if (misses_have_a_bound(comparison, BASELINE_SIDE) &&
        find_rise(comparison, misses, move, threshold))
        return;
    if (misses_have_a_bound(comparison, BASELINE_SIDE) &&
        misses_have_a_bound(comparison, CANDIDATE_SIDE))
        find(comparison, COMPARED_SAME, "%s", move);
    else
        find(comparison, COMPARED_UNDECIDED,
             "probes saw only some of the misses of a fast stream; use --gate=cost");
}

static void gate_p99(Comparison *comparison, double threshold)
{
    const Curve *old = comparison->sides[BASELINE_SIDE]->curve;
    const struct change *p99 = most_telling_change(comparison->tails, comparison->tail_count);
    bool all_known = p99 && !size_of_baseline_alone(old, comparison->sides[CANDIDATE_SIDE]->curve);
    for (enum side side = 0; side < SIDE_COUNT; side++)
        EACH_OF (point, curve_all_points(comparison->sides[side]->curve))
            all_known &=
                !point_counts(point) || isfinite(point->response.ratios[P99].estimate.value);
    g_autofree char *when = p99 ? point_circumstance(old->header, p99->point) : NULL;
    g_autofree char *move = p99 ? g_strdup_printf("%s the p99 went from %s to %s", when,
                                                  text_duration(p99->slowdown[BASELINE_SIDE]).text,
                                                  text_duration(p99->slowdown[CANDIDATE_SIDE]).text)
                                : NULL;
    if (p99 && find_rise(comparison, p99, move, threshold))
        return;
    if (all_known)
        find(comparison, COMPARED_SAME, "%s", move);
    else
        find(comparison, COMPARED_UNDECIDED,
             "the p99 is not known at every point of both; add --requests, or see `pirate report`");
}

/* A program that has outgrown the cache has little left to lose, so its slowdown falls. */
static bool stopped_fitting(const Assessment *old, const Assessment *new)
{
    const double CLEARLY_MORE = 1.25;
    const struct point *held[MAX_SIZES];
    if (is_seen_to_fit(new))
        return false;
    bool uses_more = new->working_set.bound != BOUND_UNKNOWN &&
                     (is_seen_to_fit(old) || new->working_set.held.low_bytes >
                                                 CLEARLY_MORE * old->working_set.held.high_bytes);
    double room_bytes = curve_upper_points(new->curve, held) ? point_taken_bytes(held[0]) : 0;
    bool has_more_than_room =
        new->curve->peak_rss_bytes > fmax(CLEARLY_MORE * old->curve->peak_rss_bytes,
                                          old->curve->peak_rss_bytes + room_bytes / 2);
    return uses_more || has_more_than_room;
}

static void gate_outgrowing(Comparison *comparison)
{
    const struct change *cost = &comparison->cost;
    if ((cost->finding < CHANGE_RISE && !isnan(cost->ratio.value)) ||
        !stopped_fitting(comparison->sides[BASELINE_SIDE], comparison->sides[CANDIDATE_SIDE]))
        return;
    g_autofree char *move =
        isnan(cost->ratio.value)
            ? g_strdup("it no longer fits, and their costs are of different units of work")
            : describe_cost(cost);
    comparison->outgrown = cost->finding == CHANGE_RISE;
    if (comparison->outgrown)
        find(comparison, COMPARED_WORSE,
             "the candidate has outgrown the cache: it no longer fits, and %s", move);
    else
        find(comparison, COMPARED_UNDECIDED,
             "the candidate may have outgrown the cache: %s; measure again with --record and %s",
             move, isnan(cost->ratio.value) ? "--work=run" : "more runs");
}

static bool pace_may_have_made_a_rise(const Curve *old, const Curve *new, double threshold)
{
    const struct point *after = hardest_point(curve_points_of(new, PRESSURE_CACHE)),
                       *before = after ? curve_point_like(old, new, after) : NULL;
    if (!before)
        return false;
    double rise = log(after->slowdown.value / before->slowdown.value);
    return rise > NORMAL_95 * hypot(after->slowdown.log_error, before->slowdown.log_error) &&
           rise > log1p(threshold) && rise <= log1p(threshold) + after->slowdown.log_excess;
}

bool pace_serves_gates(Assessment *const sides[SIDE_COUNT], struct comparison_rules rules)
{
    const Assessment *old = sides[BASELINE_SIDE], *new = sides[CANDIDATE_SIDE];
    return !(rules.gates & (1U << GATE_COST | 1U << GATE_MISSES)) && !stopped_fitting(old, new) &&
           !pace_may_have_made_a_rise(old->curve, new->curve, rules.threshold);
}

/* A starved candidate has little to lose, but it would miss more if it had come to want more. */
static const Finding *doubt_against(const Comparison *comparison, enum side side)
{
    const Finding *first = first_doubt(comparison->sides[side]);
    if (!first || first->kind != FINDING_STARVED || isnan(comparison->misses.ratio.value) ||
        comparison->misses.finding >= CHANGE_RISE || !misses_have_a_bound(comparison, side))
        return first;
    EACH_FINDING (other, comparison->sides[side]->findings)
        if (other != first && other->withholds == first->withholds)
            return other;
    return NULL;
}

static bool is_doubt_of_sweeps(const Finding *doubt)
{
    switch (doubt->kind) {
    case FINDING_PART_REJECTED:
    case FINDING_PART_WITHOUT_WORK:
    case FINDING_UNSETTLED:
    case FINDING_SETTLING_UNKNOWN:
    case FINDING_PACE_IN_KERNEL:
    case FINDING_FASTER:
    case FINDING_SLOW_STRETCH:
    case FINDING_HUNGRY_PHASE:
    case FINDING_UNVISITED_STRETCH:
    case FINDING_OTHER_THREADS:
        return true;
    default:
        return false;
    }
}

/* A baseline that merely lacks proof of being flat cannot hide a rise. */
static void heed_doubts(Comparison *comparison)
{
    static const char *const sides[] = {"baseline", "candidate"};
    for (size_t side = SIDE_COUNT; side-- > 0;) {
        const Finding *doubt = doubt_against(comparison, side);
        g_autofree char *clause = doubt ? finding_clause(doubt) : NULL;
        if (doubt && (side == CANDIDATE_SIDE || doubt->withholds != WITHHOLDS_ALL_CLEAR)) {
            comparison->curves_fall_short |= is_doubt_of_sweeps(doubt);
            find(comparison, COMPARED_UNDECIDED,
                 "no regression showed, but the %s's slowdown may be understated: %s", sides[side],
                 clause);
        }
        EACH_OF (point, curve_all_points(comparison->sides[side]->curve))
            if (neighbour_let_down(point))
                find(comparison, COMPARED_UNDECIDED,
                     "no regression showed, but a neighbour of the %s failed or sat idle",
                     sides[side]);
    }
}

static void mention_cost(Comparison *comparison)
{
    g_autofree char *move = describe_cost(&comparison->cost), *sentence = comparison->sentence;
    comparison->sentence =
        g_strdup_printf("%s But %s, which fails only under --gate=cost.", sentence, move);
}

void pass_gates(Comparison *comparison, struct comparison_rules rules)
{
    static void (*const gates[GATES])(Comparison *, double) = {gate_sensitivity, gate_working_set,
                                                               gate_cost, gate_p99, gate_misses};
    unsigned chosen = rules.gates ? rules.gates : 1U << GATE_SENSITIVITY;
    for (size_t i = 0; i < comparison->count; i++)
        judge_change(&comparison->changes[i], rules.threshold, comparison->count * rules.pairs);
    judge_change(&comparison->cost, rules.threshold, rules.pairs);
    /* By pace, a cost that has not risen is no proof that it has not. */
    if (comparison->sides[BASELINE_SIDE]->curve->work == WORK_PACE &&
        comparison->cost.finding < CHANGE_RISE)
        comparison->cost.ratio.value = NAN;
    judge_change(&comparison->misses, rules.threshold, rules.pairs);
    for (size_t i = 0; i < comparison->tail_count; i++)
        judge_change(&comparison->tails[i], rules.threshold, comparison->tail_count * rules.pairs);
    gate_outgrowing(comparison);
    for (enum gate gate = 0; gate < GATES; gate++)
        if (chosen >> gate & 1)
            gates[gate](comparison, rules.threshold);
    heed_doubts(comparison);
    comparison->candidate_unusable = doubt_against(comparison, CANDIDATE_SIDE);
    if (comparison->cost.finding == CHANGE_RISE && comparison->outcome != COMPARED_WORSE)
        mention_cost(comparison);
}
