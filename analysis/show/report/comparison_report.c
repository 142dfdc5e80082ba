#include "analysis/show/report/comparison_report.h"

#include "analysis/assess/verdict.h"
#include "analysis/findings/wording.h"
#include "analysis/show/report/explanations.h"
#include "analysis/show/report/report.h"
#include "base/text.h"

#include <math.h>

enum { COMMAND_CHARACTERS = 120, NAME_CHARACTERS = 40, MAX_SHIFTS = 8 + MAX_COUNTERS };

static const char *const SIDE_NAMES[] = {"baseline", "candidate"};
static const char *const FINDINGS[] = {[CHANGE_NONE] = "",
                                       [CHANGE_FALL] = "fall",
                                       [CHANGE_RISE] = "regression",
                                       [CHANGE_BY_ORDER] = "order effect",
                                       [CHANGE_UNSURE] = "undecided"};

/* Something beside the slowdown that the change may have moved. */
struct shift {
    const char *key, *heading; /* no key for a counter per unit of work */
    double values[SIDE_COUNT];
    struct short_text (*show)(double value);
    bool is_bound[SIDE_COUNT];
    const struct working_set *needs[SIDE_COUNT];
};

static size_t find_shifts(const Comparison *comparison, struct shift *shifts)
{
    const Assessment *old = comparison->sides[BASELINE_SIDE],
                     *new = comparison->sides[CANDIDATE_SIDE];
    if (!old || !new || comparison->outcome == COMPARED_SKIPPED)
        return 0;
    const Curve *a = old->curve, *b = new->curve;
    const struct point *base_a = curve_point_at(a, 0), *base_b = curve_point_at(b, 0);
    bool figure = work_is_figure(a->work), cycles = cost_is_cycles(&a->tally->scope);
    size_t count = 0;
    shifts[count++] = (struct shift){"working_set_bytes",
                                     "working set",
                                     {old->working_set.held.bytes, new->working_set.held.bytes},
                                     text_bytes,
                                     .needs = {&old->working_set, &new->working_set}};
    shifts[count++] = (struct shift){"knee_bytes",
                                     "knee",
                                     {old->knee_bytes, new->knee_bytes},
                                     text_bytes,
                                     {old->knee_is_bound, new->knee_is_bound}};
    shifts[count++] =
        (struct shift){"baseline_cost_per_work",
                       figure   ? "baseline cost, by its figure"
                       : cycles ? "baseline cycles per unit"
                                : "baseline time per unit",
                       {base_a->cost_per_work, a->work == b->work ? base_b->cost_per_work : NAN},
                       figure || cycles ? text_number : text_duration};
    shifts[count++] = (struct shift){
        "baseline_misses_per_work",
        "baseline misses per unit",
        {base_a->misses_per_work.value,
         a->work == b->work && a->work != WORK_PACE ? base_b->misses_per_work.value : NAN},
        text_number};
    shifts[count++] = (struct shift){
        "peak_rss_bytes", "peak memory", {a->peak_rss_bytes, b->peak_rss_bytes}, text_bytes};
    shifts[count++] =
        (struct shift){"energy_j", "joules per run", {a->energy_j, b->energy_j}, text_number};
    const struct change *p99 = most_telling_change(comparison->tails, comparison->tail_count);
    shifts[count++] = (struct shift){"baseline_p99_ns",
                                     "p99 at the baseline",
                                     {base_a->response.p99.value, base_b->response.p99.value},
                                     text_duration};
    shifts[count++] = (struct shift){"most_changed_p99_ns",
                                     "p99 where it moved most",
                                     {p99 ? p99->slowdown[0] : NAN, p99 ? p99->slowdown[1] : NAN},
                                     text_duration};
    for (size_t i = 0; i < a->header->t_setup->n_ctr; i++) {
        const PerfCtrInfo *counter = a->header->t_setup->ctr[i];
        int other = counter->name && counter->role != ROLE__TASK_CLOCK
                        ? counter_named(b->header, counter->name)
                        : -1;
        if (other >= 0 && a->work == b->work)
            shifts[count++] =
                (struct shift){NULL,
                               counter->name,
                               {base_a->counter_per_work[i], base_b->counter_per_work[other]},
                               text_number};
    }
    return count;
}

/* The curve that the changes' points belong to. */
static const Curve *curve_of_changes(const Comparison *comparison)
{
    g_assert(comparison->sides[BASELINE_SIDE]);
    return comparison->sides[BASELINE_SIDE]->curve;
}

static Table *changes_table(const Comparison *comparison)
{
    const PerfHeader *header = curve_of_changes(comparison)->header;
    Table *table = table_new();
    for (const struct change *change = comparison->changes;
         change < comparison->changes + comparison->count; change++) {
        table_row(table, change->finding == CHANGE_RISE  ? TONE_BAD
                         : change->finding > CHANGE_RISE ? TONE_DOUBT
                                                         : TONE_PLAIN);
        g_autofree char *name = point_name(header, change->point);
        table_cell(table, header->p_setup->n_neighbours ? "asked, or beside" : "asked", ALIGN_RIGHT,
                   "%s", name);
        for (enum side side = 0; side < SIDE_COUNT; side++)
            table_number(table, SIDE_NAMES[side], 2, change->slowdown[side]);
        table_cell(table, "change", ALIGN_RIGHT, "%+.1f%%", 100 * (change->ratio.value - 1));
        table_cell(table, "95% interval", ALIGN_RIGHT, "%+.1f%% to %+.1f%%",
                   100 * (slowdown_bound(change->ratio, INTERVAL_MISS, -1) - 1),
                   100 * (slowdown_bound(change->ratio, INTERVAL_MISS, +1) - 1));
        table_cell(table, "", ALIGN_LEFT, "%s", FINDINGS[change->finding]);
    }
    return table;
}

static Table *shifts_table(const Comparison *comparison)
{
    struct shift shifts[MAX_SHIFTS];
    Table *table = table_new();
    for (const struct shift *shift = shifts, *end = shifts + find_shifts(comparison, shifts);
         shift < end; shift++) {
        if (!(shift->values[0] > 0) && !(shift->values[1] > 0))
            continue;
        g_autofree char *words = counter_in_words(shift->heading);
        g_autofree char *heading = text_shortened(words, NAME_CHARACTERS);
        double change = 100 * (shift->values[CANDIDATE_SIDE] / shift->values[BASELINE_SIDE] - 1);
        table_row(table, TONE_PLAIN);
        table_cell(table, "", ALIGN_LEFT, "%s%s", heading, shift->key ? "" : " per unit");
        for (enum side side = 0; side < SIDE_COUNT; side++) {
            double value = shift->values[side];
            table_cell(
                table, SIDE_NAMES[side], ALIGN_RIGHT, "%s%s", shift->is_bound[side] ? "below " : "",
                (shift->needs[side] ? working_set_text(shift->needs[side]) : shift->show(value))
                    .text);
        }
        bool known = isfinite(change) && !shift->is_bound[0] && !shift->is_bound[1];
        table_cell(table, "change", ALIGN_RIGHT, known ? "%+.1f%%" : "-", change);
    }
    return table;
}

void comparison_print(const Comparison *comparison, FILE *out, enum style style)
{
    static const char *const leads[] = {"baseline:  ", "candidate: "};
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const Assessment *assessment = comparison->sides[side];
        const Curve *curve = assessment ? assessment->curve : NULL;
        if (!curve)
            continue;
        g_autofree char *command = text_shortened(curve->command, COMMAND_CHARACTERS);
        g_autofree char *text =
            g_strdup_printf("%s (%s, %zu run%s, by %s)", command, curve->name, curve->runs,
                            curve->runs == 1 ? "" : "s", work_description(curve->work));
        print_styled(out, style, TONE_PLAIN, leads[side], text);
    }
    fputc('\n', out);
    for (int i = 0; comparison->count && i < 2; i++) {
        g_autoptr(Table) table = i ? shifts_table(comparison) : changes_table(comparison);
        table_print(table, out, style);
        fputc('\n', out);
    }
    print_warnings(comparison->findings, out, style);
    fputs(comparison->findings->len ? "\n" : "", out);
    print_styled(out, style, comparison->outcome == COMPARED_WORSE ? TONE_BAD : TONE_STRONG, "",
                 comparison->sentence);
    if (comparison->count == 0)
        return;
    print_explanation(explain_changes(), out, style);
    print_explanation(explain_origin(curve_of_changes(comparison)), out, style);
}

static json_t *change_json(const struct change *change)
{
    return json_pack(
        "{so so so so so so sb sb}", "requested_bytes", json_whole(change->point->requested_bytes),
        "baseline_slowdown", json_measure(change->slowdown[BASELINE_SIDE]), "candidate_slowdown",
        json_measure(change->slowdown[CANDIDATE_SIDE]), "change",
        json_measure(change->ratio.value - 1), "change_low",
        json_measure(slowdown_bound(change->ratio, INTERVAL_MISS, -1) - 1), "change_high",
        json_measure(slowdown_bound(change->ratio, INTERVAL_MISS, +1) - 1), "regression",
        change->finding == CHANGE_RISE, "order_effect", change->finding == CHANGE_BY_ORDER);
}

static json_t *shifts_json(const Comparison *comparison)
{
    struct shift shifts[MAX_SHIFTS];
    json_t *json = json_object(), *counters = json_object();
    for (size_t i = 0, count = find_shifts(comparison, shifts); i < count; i++) {
        g_autofree char *key = text_valid(shifts[i].key ? shifts[i].key : shifts[i].heading);
        json_object_set_new(shifts[i].key ? json : counters, key,
                            json_pack("{so so}", SIDE_NAMES[0], json_measure(shifts[i].values[0]),
                                      SIDE_NAMES[1], json_measure(shifts[i].values[1])));
    }
    json_object_set_new(json, "counters_per_work", counters);
    return json;
}

json_t *comparison_json(const Comparison *comparison)
{
    static const char *const outcomes[] = {"skipped", "unchanged", "improvement", "undecided",
                                           "regression"};
    json_t *json = json_object(), *points = json_array(), *warnings = json_array();
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const Assessment *assessment = comparison->sides[side];
        const Curve *curve = assessment ? assessment->curve : NULL;
        json_object_set_new(
            json, SIDE_NAMES[side],
            assessment ? json_pack("{ss ss sI ss? ss so so}", "file", curve->name, "command",
                                   curve->command, "runs", (json_int_t)curve->runs, "work",
                                   curve->work == WORK_NONE ? NULL : work_keyword(curve->work),
                                   "verdict", verdict_name(assessment->verdict), "working_set",
                                   working_set_json(&assessment->working_set), "doubts",
                                   doubts_json(assessment))
                       : json_null());
    }
    json_t *others = json_array();
    for (const struct change *change = comparison->changes;
         change < comparison->changes + comparison->count; change++) {
        json_t *entry = change_json(change);
        bool of_cache = change->point->condition.kind == PRESSURE_CACHE;
        if (!of_cache)
            json_object_update_new(entry,
                                   condition_json(curve_of_changes(comparison), change->point));
        json_array_append_new(of_cache ? points : others, entry);
    }
    json_object_set_new(json, "other_points", others);
    json_object_set_new(json, "deciding_budget_ns", json_whole(comparison->deciding_budget_ns));
    EACH_FINDING (finding, comparison->findings) {
        g_autofree char *text = finding_paragraph(finding);
        json_array_append_new(warnings, json_string(text));
    }
    json_object_update_new(
        json, json_pack("{ss so sb sb so so so}", "outcome", outcomes[comparison->outcome],
                        "summary", json_text(comparison->sentence), "alternated",
                        comparison->alternated, "spread_known", comparison->spread_known, "points",
                        points, "shifts", shifts_json(comparison), "warnings", warnings));
    json_object_update_new(
        json,
        json_pack("{sb so so so}", "outgrown", comparison->outgrown, "cost_change",
                  json_measure(comparison->cost.ratio.value - 1), "cost_change_low",
                  json_measure(slowdown_bound(comparison->cost.ratio, INTERVAL_MISS, -1) - 1),
                  "cost_change_high",
                  json_measure(slowdown_bound(comparison->cost.ratio, INTERVAL_MISS, +1) - 1)));
    return json;
}
