#include "analysis/assess/compare/comparison.h"

#include "analysis/assess/compare/comparable.h"
#include "base/text.h"

#include <math.h>

static Comparison *comparison_new(Assessment *baseline, Assessment *candidate)
{
    Comparison *comparison = g_new0(Comparison, 1);
    comparison->sides[BASELINE_SIDE] = baseline;
    comparison->sides[CANDIDATE_SIDE] = candidate;
    comparison->caveats = g_ptr_array_new();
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
    g_ptr_array_unref(comparison->caveats);
    g_free(comparison->sentence);
    g_free(comparison);
}

/* Where one of two alternated commands had no work of its own, both were run whole. */
static bool agree_on_whole_runs(Comparison *comparison, GError **error)
{
    Assessment **sides = comparison->sides;
    if (work_is_alike(sides[0]->curve->work, sides[1]->curve->work) ||
        !sides[0]->curve->tally->whole_runs->samples ||
        !sides[1]->curve->tally->whole_runs->samples)
        return true;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        Assessment *whole = assess(curve_read(
            sides[side]->curve->reader,
            &(struct analysis_options){"run", sides[side]->curve->tally->region_name}, error));
        if (!whole)
            return false;
        assessment_free(sides[side]);
        sides[side] = whole;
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

static bool find_changes(Comparison *comparison, GError **error)
{
    const Curve *a = comparison->sides[BASELINE_SIDE]->curve,
                *b = comparison->sides[CANDIDATE_SIDE]->curve;
    g_autofree struct replicates *of_a = read_replicates(a, error);
    g_autofree struct replicates *of_b = of_a ? read_replicates(b, error) : NULL;
    if (!of_b)
        return false;
    comparison->spread_known = true;
    EACH_POINT (point, a) {
        const struct point *other = curve_point_at(b, point->requested_bytes);
        if (!other || !point_counts(point) || !point_counts(other))
            continue;
        struct runs_at_size sides[] = {
            {point, of_a->count, of_a->log_slowdown[point - a->points], of_a->began_ns},
            {other, of_b->count, of_b->log_slowdown[other - b->points], of_b->began_ns}};
        struct change *change = &comparison->changes[comparison->count++];
        *change = estimate_change(
            sides, comparison->alternated,
            b->header->wall_clock_ns >= a->header->wall_clock_ns ? CANDIDATE_SIDE : BASELINE_SIDE);
        /* The intervals of whole runs come from their spread to begin with. */
        comparison->spread_known &= change->spread_known || a->work == WORK_RUN;
    }
    return true;
}

static void conclude(Comparison *comparison, struct comparison_rules rules)
{
    static const enum outcome_of_comparison outcomes[] = {[CHANGE_NONE] = COMPARED_SAME,
                                                          [CHANGE_FALL] = COMPARED_BETTER,
                                                          [CHANGE_RISE] = COMPARED_WORSE,
                                                          [CHANGE_BY_ORDER] = COMPARED_ORDER,
                                                          [CHANGE_UNSURE] = COMPARED_UNDECIDED};
    const struct change *telling = comparison->changes;
    double highest = 0;
    for (struct change *change = comparison->changes;
         change < comparison->changes + comparison->count; change++) {
        judge_change(change, rules.threshold, comparison->count * rules.pairs);
        enum outcome_of_comparison outcome = outcomes[change->finding];
        highest = fmax(highest, slowdown_bound(change->ratio, INTERVAL_MISS, +1));
        if (outcome > comparison->outcome ||
            (outcome == comparison->outcome &&
             fabs(log(change->ratio.value)) > fabs(log(telling->ratio.value)))) {
            comparison->outcome = outcome;
            telling = change;
        }
    }
    g_autofree char *move =
        g_strdup_printf("with %s taken the slowdown went from %.2f to %.2f (%+.0f%%)",
                        text_bytes(telling->requested_bytes).text, telling->slowdown[BASELINE_SIDE],
                        telling->slowdown[CANDIDATE_SIDE], 100 * (telling->ratio.value - 1));
    if (comparison->outcome == COMPARED_WORSE)
        comparison->sentence =
            g_strdup_printf("Regression: %s, past the threshold of %g%% and the noise.", move,
                            100 * rules.threshold);
    else if (comparison->outcome == COMPARED_UNDECIDED)
        comparison->sentence = g_strdup_printf("Undecided: %s, but there are too few runs to tell "
                                               "that from noise; raise --runs or --budget.",
                                               move);
    else if (comparison->outcome == COMPARED_ORDER)
        comparison->sentence = g_strdup_printf(
            "No regression claimed: %s, but the order of the runs could explain that; "
            "measure again with --record and more runs.",
            move);
    else if (comparison->outcome == COMPARED_BETTER)
        comparison->sentence =
            g_strdup_printf("No regression: the candidate depends on cache less; %s.", move);
    else
        comparison->sentence = g_strdup_printf(
            "No regression: no rise passes both the threshold of %g%% and the noise, "
            "which could hide one of up to %.0f%%.",
            100 * rules.threshold, 100 * fmax(highest - 1, 0));
}

/* Two sensitive curves that are understated alike still show a change between them. */
static void withhold_a_blind_pass(Comparison *comparison)
{
    const Assessment *candidate = comparison->sides[CANDIDATE_SIDE];
    const struct doubt *doubt = first_doubt(candidate);
    if (!doubt || comparison->outcome >= COMPARED_UNDECIDED ||
        (candidate->verdict == VERDICT_SENSITIVE && first_doubt(comparison->sides[BASELINE_SIDE])))
        return;
    comparison->outcome = COMPARED_UNDECIDED;
    g_free(comparison->sentence);
    comparison->sentence = g_strdup_printf(
        "Undecided: no regression showed, but the candidate's slowdown may be understated: %s.",
        doubt->text);
}

static void add_caveats(Comparison *comparison)
{
    const Machine *a = comparison->sides[0]->curve->header->machine,
                  *b = comparison->sides[1]->curve->header->machine;
    if (!comparison->spread_known)
        g_ptr_array_add(comparison->caveats,
                        "With one run on a side, the spread between runs is unknown, and on a "
                        "shared host it is far "
                        "wider than these intervals. `pirate compare --record` measures it.");
    else if (!comparison->alternated)
        g_ptr_array_add(comparison->caveats,
                        "The two were recorded one after the other, so drift of the host can pass "
                        "for a change. `pirate compare --record` alternates them.");
    if (first_doubt(comparison->sides[BASELINE_SIDE]))
        g_ptr_array_add(
            comparison->caveats,
            "The baseline's slowdown may be understated; `pirate report` on it says why.");
    if (a && b && g_strcmp0(a->host, b->host) != 0)
        g_ptr_array_add(comparison->caveats,
                        "They were recorded on hosts of one kind but of different names.");
    if (!comparison->sides[0]->curve->complete || !comparison->sides[1]->curve->complete)
        g_ptr_array_add(comparison->caveats,
                        "A recording is cut short; every whole frame is used.");
}

Comparison *compare_curves(Assessment *baseline, Assessment *candidate,
                           struct comparison_rules rules, GError **error)
{
    g_autoptr(Comparison) comparison = comparison_new(baseline, candidate);
    comparison->alternated = were_alternated(baseline->curve->header, candidate->curve->header);
    if (comparison->alternated && !agree_on_whole_runs(comparison, error))
        return NULL;
    g_autofree char *flaw = why_unusable(comparison->sides[CANDIDATE_SIDE]);
    comparison->candidate_unusable = flaw != NULL;
    g_autofree char *reason = why_incomparable(comparison->sides);
    if (!reason && !comparison->alternated)
        reason = why_host_differed(comparison->sides);
    if (!reason && !find_changes(comparison, error))
        return NULL;
    if (reason || comparison->count == 0) {
        skip(comparison,
             reason
                 ? reason
                 : "they have no trusted size in common; record both with the same -w or --sizes");
    } else {
        conclude(comparison, rules);
        withhold_a_blind_pass(comparison);
        add_caveats(comparison);
    }
    return g_steal_pointer(&comparison);
}
