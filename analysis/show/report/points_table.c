#include "analysis/show/report/points_table.h"

#include "analysis/show/metrics.h"
#include "base/text.h"

#include <math.h>

enum { BAR_CELLS = 10, COMMAND_CHARACTERS = 32 };

static void add_bar(Table *table, const Curve *curve, double slowdown)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    double longest = 1.5; /* so that noise around 1 stays a sliver */
    for (size_t i = 0; i < curve->all_count; i++)
        longest = fmax(longest, curve->points[i].slowdown.value);
    double share = (slowdown - 1) / (longest - 1);
    long length = share > 0 ? lround(8 * BAR_CELLS * share) : 0;
    g_autoptr(GString) bar = g_string_new(NULL);
    for (; length >= 8; length -= 8)
        g_string_append(bar, "█");
    table_cell(table, "", ALIGN_LEFT, "%s%s", bar->str, eighths[length]);
}

static void add_if_counted(Table *table, const Curve *curve, const struct point *point)
{
    for (const struct metric *metric = METRICS; metric < METRICS + METRIC_COUNT; metric++) {
        bool counted = false;
        for (size_t i = 0; metric->table.heading && i < curve->count; i++)
            counted |= isfinite(metric_number(metric, &curve->points[i]));
        if (counted)
            table_number(table, metric->table.heading, metric->table.decimals,
                         metric_number(metric, point));
    }
}

static void add_occupancy(Table *table, const Curve *curve, const struct point *point)
{
    struct occupancy held = point->target;
    bool useful = occupancy_is_useful(held, curve->header->p_setup->cache_size);
    double margin = (held.high_bytes - held.low_bytes) / 2;
    if (useful && !occupancy_is_vague(held) && held.low_bytes > held.unseen_bytes)
        table_cell(table, "target held", ALIGN_RIGHT, "%s ±%2.0f%%", text_bytes(held.bytes).text,
                   100 * margin / held.bytes);
    else if (useful)
        table_cell(table, "target held", ALIGN_RIGHT, "under %s", text_bytes(held.high_bytes).text);
    else
        table_cell(table, "target held", ALIGN_RIGHT, "-");
}

static void add_misses(Table *table, struct misses misses)
{
    const double MILLION = 1e6;
    if (isnan(misses.value))
        table_cell(table, "M misses/s", ALIGN_RIGHT, "-");
    else if (isnan(misses.high))
        table_cell(table, "M misses/s", ALIGN_RIGHT, "over %s",
                   text_number(misses.low / MILLION).text);
    else if (misses.high > 2 * misses.value)
        table_cell(table, "M misses/s", ALIGN_RIGHT, "under %s",
                   text_number(misses.high / MILLION).text);
    else
        table_cell(table, "M misses/s", ALIGN_RIGHT, "%s ±%2.0f%%",
                   text_number(misses.value / MILLION).text,
                   50 * (misses.high - misses.low) / misses.value);
}

static void add_pressure(Table *table, const Curve *curve, enum pressure_kind kind,
                         const struct point *point)
{
    bool alone = is_either_baseline(point->condition);
    g_autofree char *name = point_name(curve->header, point);
    g_autofree char *short_name = text_shortened(name, COMMAND_CHARACTERS);
    if (kind == PRESSURE_BANDWIDTH) {
        table_cell(table, "bandits read", ALIGN_RIGHT, "%s", name);
    } else if (kind == PRESSURE_NEIGHBOUR) {
        table_cell(table, "beside", ALIGN_LEFT, "%s", alone ? "nothing" : short_name);
        table_cell(table, "busy", ALIGN_RIGHT, isnan(point->neighbour_cpus) ? "-" : "%.0f%%",
                   100 * point->neighbour_cpus);
    } else {
        if (isfinite(point->ways))
            table_cell(table, "ways", ALIGN_RIGHT, "%.3g", point->ways);
        table_cell(table, "asked", ALIGN_RIGHT, "%s", name);
        table_cell(table, "taken", ALIGN_RIGHT, "%s", text_bytes(point->held_bytes).text);
    }
}

Table *points_table(const Curve *curve, enum pressure_kind kind, bool with_bars)
{
    struct points own = curve_points_of(curve, kind);
    bool has_occupancy = false, has_misses = false, has_curve = curve->estimate.has_curve;
    if (own.begin == own.end || (kind == PRESSURE_CACHE && !curve_is_of_cache(curve)))
        return NULL;
    EACH_OF (point, curve_all_points(curve)) {
        has_occupancy |= occupancy_is_useful(point->target, curve->header->p_setup->cache_size);
        has_misses |= isfinite(point->misses_per_s.value);
    }
    Table *table = table_new();
    EACH_OF (each, curve_all_points(curve)) {
        const struct point *point = point_shown_with(curve, kind, each);
        if (!point)
            continue;
        bool trusted = point_is_trusted(point);
        table_row(table, trusted ? TONE_PLAIN : TONE_DOUBT);
        add_pressure(table, curve, kind, point);
        if (has_occupancy)
            add_occupancy(table, curve, point);
        if (has_misses)
            add_misses(table, point->misses_per_s);
        if (has_curve) {
            table_number(table, "slowdown", 2, point->slowdown.value);
            table_interval(table, "95% interval", false, point->slowdown_low, point->slowdown_high);
        }
        if (has_curve && with_bars)
            add_bar(table, curve, point->slowdown.value);
        add_if_counted(table, curve, point);
        /* With no slowdown to trust, only a fault is worth a word. */
        table_cell(
            table, has_curve ? "trust" : "", ALIGN_LEFT, "%s%s",
            trusted || !has_curve ? "" : "no: ", trusted && !has_curve ? "" : trust_text(point));
    }
    return table;
}

static void add_response(Table *table, const Curve *curve, const struct point *point)
{
    const struct response *response = &point->response;
    g_autofree char *name = point_name(curve->header, point);
    g_autofree char *short_name = text_shortened(name, COMMAND_CHARACTERS);
    table_row(table, point_is_trusted(point) ? TONE_PLAIN : TONE_DOUBT);
    table_cell(table, curve->header->p_setup->n_neighbours ? "asked, or beside" : "asked",
               ALIGN_RIGHT, "%s", short_name);
    table_number(table, "requests", 0, response->count);
    if (failed_share(curve->requests, NULL) > 0)
        table_cell(table, "failed", ALIGN_RIGHT, "%s", text_share(response->failed_share).text);
    for (size_t i = 0; i < PERCENTILES; i++) {
        table_cell(table, PERCENTILE_NAMES[i], ALIGN_RIGHT, "%s",
                   percentile_text(response->at[i], curve->requests).text);
        table_interval(table, "ratio, 95%", false, response->ratios[i].low,
                       response->ratios[i].high);
    }
    table_cell(table, "", ALIGN_LEFT, "%s", point_is_trusted(point) ? "" : "not trusted");
}

Table *response_table(const Curve *curve)
{
    if (!curve->requests)
        return NULL;
    Table *table = table_new();
    EACH_OF (point, curve_all_points(curve)) {
        if (point == curve->points + curve->count && curve->quiet_baseline.samples)
            add_response(table, curve, &curve->quiet_baseline);
        add_response(table, curve, point);
    }
    return table;
}
