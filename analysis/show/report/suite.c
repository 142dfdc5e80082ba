#include "analysis/show/report/suite.h"

#include "analysis/show/report/report.h"
#include "base/statistics.h"
#include "base/text.h"

#include <math.h>

enum { NAME_CHARACTERS = 28, COMMAND_CHARACTERS = 40 };

#define ENTRY(suite, index) (&g_array_index(suite, struct suite_entry, index))

/* A sweeping run spent equal times at all sizes; this is how long it would have taken at none. */
static double baseline_time(const Curve *curve)
{
    const struct point *baseline = curve_point_at(curve, 0);
    if (curve->work == WORK_RUN && baseline)
        return 1e9 / baseline->work_per_second;
    struct moments speed = {0};
    for (size_t i = 0; i < curve->all_count; i++)
        if (isfinite(curve->points[i].slowdown.value))
            moments_add(&speed, 1 / curve->points[i].slowdown.value);
    return curve->cpu_ns * (speed.count > 0 ? speed.mean : 1);
}

static double slowdown_of(const struct suite_entry *entry)
{
    return entry->worst ? entry->worst->slowdown.value : NAN;
}

static double time_of(const struct suite_entry *entry)
{
    return entry->baseline_ns;
}

static double memory_of(const struct suite_entry *entry)
{
    return entry->assessment->curve->peak_rss_bytes;
}

/* Above this, a value is far from the rest by their own spread, and by a factor that matters. */
static double outlier_limit(const GArray *suite, double (*value_of)(const struct suite_entry *),
                            double least_factor)
{
    const double DEVIATIONS = 3.5, DEVIATION_PER_MAD = 1.4826;
    g_autofree double *logs = g_new(double, suite->len);
    size_t count = 0;
    for (size_t i = 0; i < suite->len; i++)
        if (value_of(ENTRY(suite, i)) > 0)
            logs[count++] = log(value_of(ENTRY(suite, i)));
    double median = quantile(logs, count, 0.5);
    for (size_t i = 0; i < count; i++)
        logs[i] = fabs(logs[i] - median);
    double spread = DEVIATIONS * DEVIATION_PER_MAD * quantile(logs, count, 0.5);
    return count < 3 ? INFINITY : exp(median + fmax(spread, log(least_factor)));
}

static int descending(double a, double b)
{
    return isnan(a) != isnan(b) ? (isnan(a) ? 1 : -1) : (a < b) - (a > b);
}

static int by_slowdown(const void *left, const void *right)
{
    const struct suite_entry *a = left, *b = right;
    int order = descending(a->common_slowdown, b->common_slowdown);
    return order ? order : descending(slowdown_of(a), slowdown_of(b));
}

static double slowdown_at(const Curve *curve, double requested_bytes)
{
    const struct point *point = curve_point_at(curve, requested_bytes);
    return point && point_counts(point) ? point->slowdown.value : NAN;
}

/* The largest of the sizes that the most recordings trust. */
static double common_size(const GPtrArray *assessments)
{
    g_autoptr(GHashTable) votes = g_hash_table_new(NULL, NULL);
    size_t most = 0;
    double common = NAN;
    for (size_t i = 0; i < assessments->len; i++)
        EACH_POINT (point, curve_in(assessments, i)) {
            if (is_baseline(point->condition) || !point_counts(point))
                continue;
            void *size = GSIZE_TO_POINTER((size_t)point->requested_bytes);
            size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(votes, size)) + 1;
            g_hash_table_insert(votes, size, GSIZE_TO_POINTER(count));
            if (count > most || (count == most && (double)point->requested_bytes > common)) {
                most = count;
                common = (double)point->requested_bytes;
            }
        }
    return common;
}

GArray *rank_suite(const GPtrArray *assessments)
{
    GArray *suite = g_array_new(false, false, sizeof(struct suite_entry));
    double common_bytes = common_size(assessments);
    for (size_t i = 0; i < assessments->len; i++) {
        const Curve *curve = curve_in(assessments, i);
        struct suite_entry entry = {assessments->pdata[i], slowest_point(curve_all_points(curve)),
                                    common_bytes, slowdown_at(curve, common_bytes),
                                    baseline_time(curve)};
        entry.lost_ns = entry.baseline_ns * (slowdown_of(&entry) < 1 ? 0 : slowdown_of(&entry) - 1);
        g_array_append_val(suite, entry);
    }
    double slowdown = outlier_limit(suite, slowdown_of, 1.2),
           time = outlier_limit(suite, time_of, 2);
    double memory = outlier_limit(suite, memory_of, 2);
    for (struct suite_entry *entry = ENTRY(suite, 0); entry < ENTRY(suite, suite->len); entry++) {
        entry->slowdown_outlier = slowdown_of(entry) > slowdown;
        entry->time_outlier = time_of(entry) > time;
        entry->memory_outlier = memory_of(entry) > memory;
    }
    g_array_sort(suite, by_slowdown);
    return suite;
}

static bool is_outlier(const struct suite_entry *entry)
{
    return entry->slowdown_outlier || entry->time_outlier || entry->memory_outlier;
}

Table *suite_table(const GArray *suite)
{
    Table *table = table_new();
    bool needs_known = false;
    for (size_t i = 0; i < suite->len; i++)
        needs_known |= ENTRY(suite, i)->assessment->working_set.bound != BOUND_UNKNOWN;
    for (const struct suite_entry *entry = ENTRY(suite, 0); entry < ENTRY(suite, suite->len);
         entry++) {
        g_autofree char *name = text_shortened(entry->assessment->curve->name, NAME_CHARACTERS);
        g_autofree char *command =
            text_shortened(entry->assessment->curve->command, COMMAND_CHARACTERS);
        table_row(table, is_outlier(entry) ? TONE_DOUBT : TONE_PLAIN);
        table_cell(table, "recording", ALIGN_LEFT, "%s", name);
        table_cell(table, "slowdown", ALIGN_RIGHT, isnan(entry->common_slowdown) ? "-" : "%.2f",
                   entry->common_slowdown);
        table_cell(table, "worst ", ALIGN_RIGHT, entry->worst ? "%.2f%s" : "- ", slowdown_of(entry),
                   entry->slowdown_outlier ? "*" : " ");
        g_autofree char *place = entry->worst
                                     ? point_name(entry->assessment->curve->header, entry->worst)
                                     : g_strdup("-");
        table_cell(table, "at", ALIGN_RIGHT, "%s", place);
        table_cell(table, "time ", ALIGN_RIGHT, "%s%s", text_duration(entry->baseline_ns).text,
                   entry->time_outlier ? "*" : " ");
        table_cell(table, "time lost", ALIGN_RIGHT, "%s", text_duration(entry->lost_ns).text);
        table_cell(table, "peak memory ", ALIGN_RIGHT, "%s%s", text_bytes(memory_of(entry)).text,
                   entry->memory_outlier ? "*" : " ");
        if (needs_known)
            table_cell(table, "needs", ALIGN_RIGHT, "%s",
                       working_set_text(&entry->assessment->working_set).text);
        table_cell(table, "verdict", ALIGN_LEFT, "%s",
                   verdict_name(entry->worst && entry->worst->condition.kind != PRESSURE_CACHE
                                    ? verdict_on(entry->assessment,
                                                 curve_points_of(entry->assessment->curve,
                                                                 entry->worst->condition.kind))
                                    : entry->assessment->verdict));
        table_cell(table, "command", ALIGN_LEFT, "%s", command);
    }
    return table;
}

char *suite_caption(const GArray *suite)
{
    GString *text = g_string_new(NULL);
    bool marked = false;
    for (size_t i = 0; i < suite->len; i++)
        marked |= is_outlier(ENTRY(suite, i));
    if (suite->len && isfinite(ENTRY(suite, 0)->common_bytes))
        g_string_printf(
            text,
            "Ranked by slowdown with %s asked for, the largest size that the most of them trust. ",
            text_bytes(ENTRY(suite, 0)->common_bytes).text);
    g_string_append(text,
                    "Time is one run's CPU time; time lost is what its worst trusted point adds.");
    g_string_append(text, marked ? " A * marks an outlier: far above the rest of the suite." : "");
    return g_string_free(text, false);
}

void suite_print(const GArray *suite, FILE *out, enum style style)
{
    g_autoptr(Table) table = suite_table(suite);
    g_autofree char *caption = suite_caption(suite);
    table_print(table, out, style);
    fputc('\n', out);
    print_styled(out, style, TONE_PLAIN, "", caption);
}

json_t *suite_json(const GArray *suite)
{
    json_t *list = json_array();
    for (const struct suite_entry *entry = ENTRY(suite, 0); entry < ENTRY(suite, suite->len);
         entry++) {
        json_t *json = report_json(entry->assessment);
        json_object_update_new(
            json, json_pack("{so so so so so s{sb sb sb}}", "ranked_at_bytes",
                            json_whole(entry->common_bytes), "ranked_slowdown",
                            json_measure(entry->common_slowdown), "worst_slowdown",
                            json_measure(slowdown_of(entry)), "baseline_ns",
                            json_whole(entry->baseline_ns), "lost_ns", json_whole(entry->lost_ns),
                            "outlier", "slowdown", entry->slowdown_outlier, "time",
                            entry->time_outlier, "memory", entry->memory_outlier));
        json_array_append_new(list, json);
    }
    return json_pack("{si so}", "schema", REPORT_SCHEMA, "recordings", list);
}
