#include "analysis/assess/compare/comparison.h"

#include "analysis/assess/compare/comparable.h"
#include "analysis/assess/compare/gates.h"
#include "analysis/assess/verdict.h"
#include "base/statistics.h"

#include <math.h>

static Comparison *comparison_new(Assessment *baseline, Assessment *candidate)
{
    Comparison *comparison = g_new0(Comparison, 1);
    comparison->sides[BASELINE_SIDE] = baseline;
    comparison->sides[CANDIDATE_SIDE] = candidate;
    comparison->cost.ratio.value = comparison->misses.ratio.value = NAN;
    comparison->deciding_turns = comparison->deciding_budget_ns = NAN;
    comparison->findings = findings_new();
    return comparison;
}

static void skip(Comparison *comparison, const char *reason)
{
    comparison->count = 0;
    comparison->sentence = g_strdup_printf("Skipped: %s.", reason);
}

Comparison *comparison_without_partner(Assessment *assessment, enum side side)
{
    Comparison *comparison = comparison_new(NULL, NULL);
    comparison->sides[side] = assessment;
    skip(comparison, "no one recording in the other folder has its label or its command; give "
                     "each pair the same --label=name=...");
    return comparison;
}

void comparison_free(Comparison *comparison)
{
    if (!comparison)
        return;
    for (enum side side = 0; side < SIDE_COUNT; side++)
        assessment_free(comparison->sides[side]);
    g_ptr_array_unref(comparison->findings);
    g_free(comparison->sentence);
    g_free(comparison);
}

/* Puts both sides to that work, if each then has a curve. */
static bool try_work(Comparison *comparison, enum work kind, GError **error)
{
    Assessment **sides = comparison->sides, *others[SIDE_COUNT] = {NULL};
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const Curve *curve = sides[side]->curve;
        struct analysis_options options = {work_keyword(kind), curve->tally->region_name,
                                           curve->logs, .is_compared = true,
                                           .is_under_way = curve->tally->is_under_way};
        Curve *other = curve_read(curve->reader, &options, error);
        if (!other)
            break;
        others[side] = assess(other);
    }
    bool read = others[CANDIDATE_SIDE], serves = read;
    for (enum side side = 0; serves && side < SIDE_COUNT; side++)
        serves = others[side]->usable && others[side]->curve->clock != CLOCK_TIED;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        assessment_free(serves ? sides[side] : others[side]);
        sides[side] = serves ? others[side] : sides[side];
    }
    return read;
}

static bool could_go_by_whole_runs(const Curve *curve)
{
    return curve->tally->work.kind == WORK_AUTO && !curve->tally->region_name &&
           !work_is_whole(curve->work) && curve->tally->end.cause != END__CAUSE__DURATION;
}

/* Each side chose its work by itself, and chance may have parted them. Whole runs were made only
 * because the sweeps would not decide. */
static bool agree_on_work(Comparison *comparison, GError **error)
{
    static const enum work shared[] = {WORK_RUN, WORK_PACE};
    for (size_t i = 0; i < G_N_ELEMENTS(shared); i++) {
        const Curve *a = comparison->sides[BASELINE_SIDE]->curve,
                    *b = comparison->sides[CANDIDATE_SIDE]->curve;
        bool were_made = shared[i] == WORK_RUN && a->tally->whole_runs->samples;
        if ((!work_is_alike(a->work, b->work) || (were_made && could_go_by_whole_runs(a))) &&
            !try_work(comparison, shared[i], error))
            return false;
    }
    return true;
}

/* One recorder made both: the same seed, begun together, and not the same file twice. */
static bool were_alternated(const PerfHeader *a, const PerfHeader *b)
{
    const uint64_t TOGETHER_NS = 1000000000;
    return a->has_seed && a->seed == b->seed && a->monotonic_ns != b->monotonic_ns &&
           MAX(a->wall_clock_ns, b->wall_clock_ns) - MIN(a->wall_clock_ns, b->wall_clock_ns) <
               TOGETHER_NS;
}

static void compare_tails(Comparison *comparison, const struct point *old, const struct point *new)
{
    struct point tails[] = {{.slowdown = old->response.p99}, {.slowdown = new->response.p99}};
    if (isnan(tails[0].slowdown.value) || isnan(tails[1].slowdown.value))
        return;
    struct change change =
        estimate_change((struct runs_at_size[]){{&tails[0]}, {&tails[1]}}, false, CANDIDATE_SIDE);
    change.point = old;
    comparison->tails[comparison->tail_count++] = change;
}

static struct slowdown baseline_misses_of(const Curve *curve)
{
    const struct totals *totals = telling_totals(curve->series->at[0]);
    struct misses misses = comparable_misses(curve->header, totals, curve->estimate.baseline_cost);
    double high = isnan(misses.high) ? misses.value * misses.value / misses.low : misses.high;
    return (struct slowdown){misses.value, log(high / misses.low) / (2 * NORMAL_95),
                             (size_t)totals->touches.samples};
}

static bool find_changes(Comparison *comparison, GError **error)
{
    const Curve *a = comparison->sides[BASELINE_SIDE]->curve,
                *b = comparison->sides[CANDIDATE_SIDE]->curve;
    g_autofree struct replicates *of_a = read_replicates(a, error);
    g_autofree struct replicates *of_b = of_a ? read_replicates(b, error) : NULL;
    if (!of_b)
        return false;
    enum side later =
        b->header->wall_clock_ns >= a->header->wall_clock_ns ? CANDIDATE_SIDE : BASELINE_SIDE;
    struct point costs[] = {{.slowdown = baseline_cost_of(a)}, {.slowdown = baseline_cost_of(b)}};
    bool share_a_unit =
        a->work == b->work && curve_work_is_comparable(a) && curve_work_is_comparable(b);
    /* By pace the unit is a run, which tells nothing where both last a set time. */
    bool runs_longer = a->work == WORK_PACE && comparison->alternated &&
                       b->cpu_ns > NOTICEABLE_SLOWDOWN * a->cpu_ns;
    if (share_a_unit || runs_longer)
        comparison->cost = estimate_change(
            (struct runs_at_size[]){
                {&costs[0], of_a->count, of_a->log_baseline_cost, of_a->began_ns},
                {&costs[1], of_b->count, of_b->log_baseline_cost, of_b->began_ns}},
            comparison->alternated, later);
    struct point misses[] = {{.slowdown = baseline_misses_of(a)},
                             {.slowdown = baseline_misses_of(b)}};
    if (share_a_unit && isfinite(comparison->cost.ratio.value) && !work_is_figure(a->work) &&
        misses[0].slowdown.blocks > 1 && misses[1].slowdown.blocks > 1)
        comparison->misses = estimate_change(
            (struct runs_at_size[]){
                {&misses[0], of_a->count, of_a->log_baseline_misses, of_a->began_ns},
                {&misses[1], of_b->count, of_b->log_baseline_misses, of_b->began_ns}},
            comparison->alternated, later);
    comparison->spread_known = true;
    comparison->cost.point = comparison->misses.point = NULL;
    EACH_OF (point, curve_all_points(a)) {
        const struct point *other =
            curve_was_asked_for(a, point) ? curve_point_like(b, a, point) : NULL;
        if (other && point_is_trusted(point) && point_is_trusted(other))
            compare_tails(comparison, point, other);
        if (!other || !point_counts(point) || !point_counts(other))
            continue;
        struct runs_at_size sides[] = {
            {point, of_a->count, of_a->log_slowdown[point - a->points], of_a->began_ns},
            {other, of_b->count, of_b->log_slowdown[other - b->points], of_b->began_ns}};
        struct change *change = &comparison->changes[comparison->count++];
        *change = estimate_change(sides, comparison->alternated, later);
        /* The intervals of whole runs come from their spread to begin with. */
        comparison->spread_known &= change->spread_known || work_is_whole(a->work);
    }
    return true;
}

static void find_warnings(Comparison *comparison)
{
    const Machine *a = comparison->sides[0]->curve->header->machine,
                  *b = comparison->sides[1]->curve->header->machine;
    if (!comparison->spread_known)
        FIND(comparison->findings, SPREAD_UNKNOWN);
    else if (!comparison->alternated)
        FIND(comparison->findings, NOT_ALTERNATED);
    if (first_doubt(comparison->sides[BASELINE_SIDE]))
        FIND(comparison->findings, BASELINE_DOUBTED);
    if (!comparison->sides[0]->curve->header->p_setup->baseline_bytes !=
        !comparison->sides[1]->curve->header->p_setup->baseline_bytes)
        FIND(comparison->findings, OTHER_BASELINE);
    if (a && b && g_strcmp0(a->host, b->host) != 0)
        FIND(comparison->findings, OTHER_HOST);
}

/* Of a rise that is not yet told from noise: an interval narrows with the root of the runs. */
static double times_the_runs_to_tell(const struct change *change)
{
    const double STRICTER_AND_LIKELY = 3; /* than an even chance by the 95% interval */
    if (!change || change->finding <= CHANGE_RISE)
        return NAN;
    double margin = log(slowdown_bound(change->ratio, INTERVAL_MISS, +1) / change->ratio.value);
    return fmax(STRICTER_AND_LIKELY * pow(margin / log(change->ratio.value), 2), 2);
}

static bool lacks_only_runs(const Assessment *side)
{
    const Finding *obstacle = obstacle_of(side), *doubt = first_doubt(side);
    if (!obstacle)
        return doubt && (doubt_may_pass(doubt, side->curve) || more_samples_could_decide(side));
    return obstacle->kind == FINDING_FEW_ROUNDS || obstacle->kind == FINDING_FEW_SWEEPS ||
           obstacle->kind == FINDING_NO_STEADY_WORK;
}

static void ask_for_budget(Comparison *comparison)
{
    const double MOST_TIMES = 20;
    const Curve *a = comparison->sides[BASELINE_SIDE]->curve,
                *b = comparison->sides[CANDIDATE_SIDE]->curve;
    const struct change *telling = most_telling_change(comparison->changes, comparison->count),
                        *changes[] = {
                            telling, &comparison->cost, &comparison->misses,
                            most_telling_change(comparison->tails, comparison->tail_count)};
    double times = NAN;
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++)
        times = fmax(times, times_the_runs_to_tell(changes[i]));
    for (enum side side = 0; side < SIDE_COUNT; side++)
        times = lacks_only_runs(comparison->sides[side]) ? fmax(times, 2) : times;
    /* They have fewer sizes, and could miss one at which the sweeps saw a rise. */
    bool rose = telling && telling->finding == CHANGE_RISE;
    comparison->needs_whole_runs = isnan(times) && comparison->curves_fall_short && !rose &&
                                   could_go_by_whole_runs(b) &&
                                   b->tally->whole_runs->samples < WHOLE_TURNS_TO_COMPARE - 1;
    if ((isnan(times) && !comparison->needs_whole_runs) || isnan(a->elapsed_ns + b->elapsed_ns))
        return;
    double turns = comparison->needs_whole_runs
                       ? fmax((double)b->runs, TURNS_TO_COMPARE) + WHOLE_TURNS_TO_COMPARE
                       : fmin(times, MOST_TIMES) * (double)b->runs;
    turns =
        a->work >= WORK_RUN || b->work >= WORK_RUN ? fmax(turns, WHOLE_TURNS_TO_COMPARE) : turns;
    comparison->deciding_turns = turns;
    comparison->deciding_budget_ns = turns * (a->elapsed_ns + b->elapsed_ns);
    g_autofree char *sentence = comparison->sentence;
    comparison->sentence = g_strdup_printf("%s About --budget=%.0fs %s decide it.", sentence,
                                           ceil(comparison->deciding_budget_ns / 1e9),
                                           comparison->needs_whole_runs ? "may" : "should");
}

Comparison *compare_curves(Assessment *baseline, Assessment *candidate,
                           struct comparison_rules rules, GError **error)
{
    g_autoptr(Comparison) comparison = comparison_new(baseline, candidate);
    comparison->alternated = were_alternated(baseline->curve->header, candidate->curve->header);
    if (comparison->alternated && !agree_on_work(comparison, error))
        return NULL;
    g_autofree char *flaw = why_unusable(comparison->sides[CANDIDATE_SIDE]);
    comparison->candidate_unusable = flaw || first_doubt(comparison->sides[CANDIDATE_SIDE]);
    g_autofree char *reason = why_incomparable(comparison->sides);
    if (!reason && !comparison->alternated)
        reason = why_host_differed(comparison->sides);
    if (!reason && !find_changes(comparison, error))
        return NULL;
    if (reason || comparison->count == 0) {
        comparison->curves_fall_short = !reason;
        skip(comparison,
             reason ? reason
                    : "they have no trusted size in common; record both with the same -w, --sizes, "
                      "--pressure or --with");
    } else {
        pass_gates(comparison, rules);
        find_warnings(comparison);
    }
    if (comparison->alternated &&
        (comparison->outcome == COMPARED_UNDECIDED || comparison->outcome == COMPARED_SKIPPED))
        ask_for_budget(comparison);
    return g_steal_pointer(&comparison);
}
