#include "analysis/show/report/scan_report.h"

#include "analysis/findings/wording.h"
#include "analysis/show/report/report.h"

#include <math.h>
#include <string.h>

enum { VALUE_CHARACTERS = 40 };

static const Curve *first_curve(const Scan *scan)
{
    return scan->of[0].assessment->curve;
}

bool scan_cost_is_time(const Scan *scan)
{
    return g_strcmp0(scan->cost_unit, "ns") == 0 ||
           (first_curve(scan)->work == WORK_TIME && first_curve(scan)->tally->figure_has_unit);
}

char *scan_cost_name(const Scan *scan)
{
    enum work work = first_curve(scan)->work;
    return scan->per_run       ? g_strdup("CPU time of a run")
           : work == WORK_TIME ? g_strdup("the time that it prints")
           : work == WORK_RATE
               ? g_strdup("1 over the rate that it prints")
               : g_strdup_printf("%s per %s", scan_cost_is_time(scan) ? "CPU time" : "cycles",
                                 work_unit(work));
}

static struct short_text cost_text(const Scan *scan, double cost)
{
    return (scan_cost_is_time(scan) ? text_duration : text_number)(cost);
}

/* "1M, 2M and 4M" */
static void list_values(GString *text, const Scan *scan, enum scan_case which, bool with_unknown)
{
    size_t listed[MAX_SCANNED], count = 0;
    for (size_t i = 0; i < scan->count; i++)
        if (scan->of[i].in[which].stands == STANDS_FIRST ||
            (with_unknown && scan->of[i].in[which].stands == STANDS_UNKNOWN))
            listed[count++] = i;
    for (size_t i = 0; i < count; i++) {
        g_autofree char *value = text_shortened(scan->of[listed[i]].value, VALUE_CHARACTERS);
        g_string_append_printf(text, "%s%s", !i ? "" : i + 1 < count ? ", " : " and ", value);
    }
}

char *scan_answer(const Scan *scan, enum scan_case which)
{
    const struct scan_ranking *ranking = &scan->rankings[which];
    g_autofree char *when = which == CASE_CROWDED && scan->crowded
                                ? point_circumstance(first_curve(scan)->header, scan->crowded)
                                : NULL;
    GString *text = g_string_new(which == CASE_ALONE ? "Alone" : "Crowded");
    g_string_append_printf(text, "%s%s: ", when ? ", " : "", when ? when : "");
    if (!ranking->lowest) {
        g_string_append(text, which == CASE_ALONE || !scan->rankings[CASE_ALONE].lowest
                                  ? "no cost was measured; the warnings say why."
                                  : "no size was trusted for all of them; try smaller --sizes.");
        return g_string_free(text, false);
    }
    list_values(text, scan, which, ranking->outcome == RANKED_OPEN);
    double next = INFINITY;
    for (size_t i = 0; i < scan->count; i++)
        if (scan->of[i].in[which].stands == STANDS_BEHIND)
            next = fmin(next, scan->of[i].in[which].over_lowest);
    struct short_text cost = cost_text(scan, ranking->lowest->in[which].value);
    if (ranking->outcome == RANKED_BEST)
        g_string_append_printf(text, " is best, at %s. The next costs %.0f%% more.", cost.text,
                               100 * (next - 1));
    else if (ranking->outcome == RANKED_TIE)
        g_string_append_printf(text, " tie for best, within 5%% of %s.", cost.text);
    else
        g_string_append(text, " could each be best; a larger --budget may tell them apart.");
    return g_string_free(text, false);
}

static void add_cost(Table *table, const Scan *scan, const struct scanned *scanned,
                     enum scan_case which)
{
    const struct scanned_cost *cost = &scanned->in[which];
    const char *heading = which == CASE_ALONE ? "alone" : "crowded";
    if (isfinite(cost->high))
        table_cell(table, heading, ALIGN_RIGHT, "%s ±%2.0f%%", cost_text(scan, cost->value).text,
                   ceil(50 * (cost->high - cost->low) / cost->value));
    else
        table_cell(table, heading, ALIGN_RIGHT, "%s", cost_text(scan, cost->value).text);
    if (cost->stands == STANDS_FIRST && scan->rankings[which].outcome != RANKED_OPEN)
        table_cell(table, "over best", ALIGN_RIGHT, "%s",
                   scan->rankings[which].outcome == RANKED_BEST ? "best" : "tie");
    else
        table_number(table, "over best", 2, cost->over_lowest);
}

Table *scan_table(const Scan *scan)
{
    Table *table = table_new();
    for (const struct scanned *each = scan->of; each < scan->of + scan->count; each++) {
        g_autofree char *value = text_shortened(each->value, VALUE_CHARACTERS);
        table_row(table, TONE_PLAIN);
        table_cell(table, "value", ALIGN_LEFT, "%s", value);
        add_cost(table, scan, each, CASE_ALONE);
        add_cost(table, scan, each, CASE_CROWDED);
        table_cell(table, "working set", ALIGN_RIGHT, "%s",
                   working_set_text(&each->assessment->working_set).text);
        table_cell(table, "recording", ALIGN_LEFT, "%s", each->assessment->curve->name);
    }
    return table;
}

/* Why it has no cost, or may cost more than it shows; NULL for neither. */
static const Finding *flaw_of(const struct scanned *scanned)
{
    return findings_gravest(scanned->assessment->findings, WITHHOLDS_PASS, WITHHOLDS_CURVE);
}

void scan_print(const Scan *scan, FILE *out, enum style style)
{
    for (enum scan_case which = 0; which < CASES; which++) {
        g_autofree char *answer = scan_answer(scan, which);
        print_styled(out, style, TONE_STRONG, "", answer);
    }
    g_autoptr(Table) table = scan_table(scan);
    g_autofree char *cost = scan_cost_name(scan),
                    *caption = g_strconcat("The cost is ", cost, ", with its 95% interval:", NULL);
    table_print_captioned(table, caption, out, style);
    g_autoptr(Findings) warnings = findings_new();
    if (!scan->spread_known)
        FIND(warnings, SCANNED_ONCE);
    for (const struct scanned *each = scan->of; each < scan->of + scan->count; each++) {
        g_autofree char *clause = flaw_of(each) ? finding_clause(flaw_of(each)) : NULL;
        if (clause)
            FIND(warnings, SCANNED_IN_DOUBT, each->value, clause);
    }
    fputs(warnings->len ? "\n" : "", out);
    print_warnings(warnings, out, style);
}

static json_t *scanned_json(const Scan *scan, const struct scanned *scanned)
{
    const Assessment *assessment = scanned->assessment;
    json_t *json = json_pack("{so so so}", "value", json_text(scanned->value), "file",
                             json_text(assessment->curve->name), "labels",
                             labels_json(assessment->curve->header));
    for (enum scan_case which = 0; which < CASES; which++) {
        const struct scanned_cost *cost = &scanned->in[which];
        const double figures[] = {cost->value, cost->low, cost->high};
        for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
            g_autofree char *key = g_strconcat(which == CASE_ALONE ? "cost" : "crowded_cost",
                                               (const char *[]){"", "_low", "_high"}[i], NULL);
            json_object_set_new(json, key,
                                json_measure(figures[i] / (scan_cost_is_time(scan) ? 1e9 : 1)));
        }
    }
    json_object_update_new(json, json_pack("{so ss so}", "working_set",
                                           working_set_json(&assessment->working_set), "verdict",
                                           verdict_name(assessment->verdict), "doubts",
                                           doubts_json(assessment)));
    return json;
}

static json_t *best_json(const Scan *scan, enum scan_case which)
{
    const struct scan_ranking *ranking = &scan->rankings[which];
    return json_text(ranking->outcome == RANKED_BEST ? ranking->lowest->value : NULL);
}

static json_t *tied_json(const Scan *scan, enum scan_case which)
{
    if (scan->rankings[which].outcome != RANKED_TIE)
        return json_null();
    json_t *list = json_array();
    for (size_t i = 0; i < scan->count; i++)
        if (scan->of[i].in[which].stands == STANDS_FIRST)
            json_array_append_new(list, json_text(scan->of[i].value));
    return list;
}

json_t *scan_json(const Scan *scan)
{
    json_t *values = json_array();
    for (size_t i = 0; i < scan->count; i++)
        json_array_append_new(values, scanned_json(scan, &scan->of[i]));
    g_autofree char *cost = scan_cost_name(scan), *alone = scan_answer(scan, CASE_ALONE),
                    *crowded = scan_answer(scan, CASE_CROWDED),
                    *summary = g_strjoin(" ", alone, crowded, NULL);
    bool by_cache = scan->crowded && scan->crowded->condition.kind == PRESSURE_CACHE;
    return json_pack("{si so so so so so so so ss sb ss}", "schema", REPORT_SCHEMA, "values",
                     values, "best", best_json(scan, CASE_ALONE), "best_crowded",
                     best_json(scan, CASE_CROWDED), "tied", tied_json(scan, CASE_ALONE),
                     "tied_crowded", tied_json(scan, CASE_CROWDED), "crowded_bytes",
                     json_whole(by_cache ? scan->crowded->requested_bytes : NAN), "cost_unit",
                     json_text(scan_cost_is_time(scan) ? "s" : scan->cost_unit), "cost_of", cost,
                     "spread_known", scan->spread_known, "summary", summary);
}
