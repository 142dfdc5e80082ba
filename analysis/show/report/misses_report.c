#include "analysis/show/report/misses_report.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

enum { MOST_COLUMNS = 8, NAME_CHARACTERS = 20 };

static const struct data_part *part_of(const Assessment *assessment, uint32_t id)
{
    return &g_array_index(assessment->curve->tally->data_parts, struct data_part, id);
}

char *miss_curve_caption(const Assessment *assessment)
{
    g_autofree char *shape = word_miss_shape(assessment->misses, &assessment->miss_shape);
    return shape ? g_strconcat(shape,
                               " In millions a second, with a cache of so many MiB to itself "
                               "(~ is extrapolated):",
                               NULL)
                 : NULL;
}

static void add_millions(Table *table, double cache_bytes, double per_s, bool extrapolated)
{
    g_autofree char *heading = g_strdup_printf("%g", cache_bytes / (1 << 20));
    double millions = per_s / 1e6;
    if (isnan(millions))
        table_number(table, heading, 0, NAN);
    else
        table_cell(table, heading, ALIGN_RIGHT, "%s%.*f", extrapolated ? "~" : "",
                   (millions < 9.95) + (millions < 0.995), millions);
}

/* Whole doublings, and fewer where they would not fit in a line. */
static size_t shown_sizes(const MissCurve *misses, double sizes[MOST_CURVE_SIZES])
{
    size_t count = miss_curve_sizes(misses, sizes), stride = 2, shown = 0;
    while (count > stride * MOST_COLUMNS + stride)
        stride += 2;
    for (size_t i = (count - 1) % stride; i < count; i += stride)
        sizes[shown++] = sizes[i];
    return shown;
}

static void add_parts(Table *table, const Assessment *assessment, const double *sizes, size_t count)
{
    uint32_t ids[MOST_CURVE_PARTS];
    for (size_t row = 0, rows = miss_curve_parts(assessment->misses, ids); row < rows; row++) {
        const char *path = part_of(assessment, ids[row])->name;
        g_autofree char *name =
            text_shortened(*path == '/' ? strrchr(path, '/') + 1 : path, NAME_CHARACTERS);
        table_row(table, TONE_PLAIN);
        table_cell(table, "data", ALIGN_LEFT, "%s", name);
        for (size_t i = 0; i < count; i++) {
            struct sized_misses at = misses_of_part(assessment->misses, ids[row], sizes[i]);
            add_millions(table, sizes[i], at.per_s.value, at.extrapolated);
        }
    }
}

static void add_whole(Table *table, const MissCurve *misses, const double *sizes, size_t count)
{
    static const char *const names[] = {"misses", "at least", "at most"};
    for (size_t row = 0; row < G_N_ELEMENTS(names); row++) {
        table_row(table, TONE_PLAIN);
        table_cell(table, "cache", ALIGN_LEFT, "%s", names[row]);
        for (size_t i = 0; i < count; i++) {
            struct sized_misses at = misses_in_cache(misses, sizes[i]);
            add_millions(table, sizes[i],
                         (double[]){at.per_s.value, at.per_s.low, at.per_s.high}[row],
                         at.extrapolated && row == 0);
        }
    }
}

Table *miss_curve_table(const Assessment *assessment, bool by_data)
{
    double sizes[MOST_CURVE_SIZES];
    uint32_t ids[MOST_CURVE_PARTS];
    if (!assessment->misses || (by_data && !miss_curve_parts(assessment->misses, ids)))
        return NULL;
    size_t count = shown_sizes(assessment->misses, sizes);
    Table *table = table_new();
    if (by_data)
        add_parts(table, assessment, sizes, count);
    else
        add_whole(table, assessment->misses, sizes, count);
    return table;
}

void miss_curve_print(const Assessment *assessment, bool by_data, FILE *out, enum style style)
{
    g_autoptr(Table) table = miss_curve_table(assessment, by_data);
    g_autofree char *caption = by_data ? g_strdup(PARTS_CAPTION) : miss_curve_caption(assessment);
    if (table)
        table_print_captioned(table, caption, out, style);
}

static json_t *sized_json(struct sized_misses at)
{
    return json_pack("{so so so so sb}", "cache_bytes", json_whole(at.cache_bytes), "misses_per_s",
                     json_whole(at.per_s.value), "misses_per_s_low", json_whole(at.per_s.low),
                     "misses_per_s_high", json_whole(at.per_s.high), "extrapolated",
                     at.extrapolated);
}

static json_t *parts_json(const Assessment *assessment, const double *sizes, size_t count)
{
    json_t *list = json_array();
    uint32_t ids[MOST_CURVE_PARTS];
    for (size_t row = 0, rows = miss_curve_parts(assessment->misses, ids); row < rows; row++) {
        const struct data_part *part = part_of(assessment, ids[row]);
        json_t *curve = json_array();
        for (size_t i = 0; i < count; i++)
            json_array_append_new(
                curve, sized_json(misses_of_part(assessment->misses, ids[row], sizes[i])));
        json_array_append_new(list, json_pack("{ss ss? so}", "name", part->name, "mapping",
                                              part->mapping, "miss_curve", curve));
    }
    return list;
}

json_t *miss_curve_json(const Assessment *assessment)
{
    const struct miss_shape *shape = &assessment->miss_shape;
    double sizes[MOST_CURVE_SIZES];
    size_t count = miss_curve_sizes(assessment->misses, sizes);
    json_t *curve = count ? json_array() : json_null(), *knees = count ? json_array() : json_null();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(curve, sized_json(misses_in_cache(assessment->misses, sizes[i])));
    for (size_t i = 0; i < shape->knee_count; i++)
        json_array_append_new(knees,
                              json_pack("{so so}", "cache_bytes", json_whole(shape->knees[i].bytes),
                                        "fall", json_measure(shape->knees[i].fall)));
    return json_pack(
        "{so so so ss? so}", "miss_curve", curve, "miss_knees", knees, "miss_curve_by_data",
        count ? parts_json(assessment, sizes, count) : json_null(), "appetite",
        appetite_name(shape->appetite), "wanted_bytes", json_whole(shape->wanted_bytes));
}

static struct sized_misses misses_if_known(const Assessment *assessment, double cache_bytes)
{
    return assessment->misses ? misses_in_cache(assessment->misses, cache_bytes)
                              : (struct sized_misses){cache_bytes, {NAN, NAN, NAN}};
}

static struct misses per_work(const Curve *curve, struct misses per_s)
{
    const struct point *baseline = curve_point_at(curve, 0);
    if (!baseline)
        return misses_times(per_s, NAN);
    /* Both pairs are in the same ratio, but a figure may be zero and an upper end unknown. */
    return misses_times(per_s,
                        fmax(baseline->misses_per_work.high / baseline->misses_per_s.high,
                             baseline->misses_per_work.value / baseline->misses_per_s.value));
}

void what_if_print(const Assessment *assessment, const uint64_t *sizes, size_t count, FILE *out,
                   enum style style)
{
    const struct point *baseline = curve_point_at(assessment->curve, 0);
    if (!assessment->misses || !baseline) {
        fputc('\n', out);
        print_styled(out, style, TONE_DOUBT, "",
                     "--what-if needs a miss curve: record for a few seconds with --probe=inside.");
        return;
    }
    g_autoptr(Table) table = table_new();
    for (size_t i = 0; i < count; i++) {
        struct sized_misses at = misses_in_cache(assessment->misses, (double)sizes[i]);
        struct misses millions = misses_times(at.per_s, 1e-6);
        table_row(table, TONE_PLAIN);
        table_cell(table, "cache", ALIGN_RIGHT, "%s", text_bytes(at.cache_bytes).text);
        table_number(table, "M misses/s", 2, millions.value);
        table_interval(table, "95% interval", false, millions.low, millions.high);
        table_cell(table, "extrapolated", ALIGN_LEFT, "%s", at.extrapolated ? "yes" : "no");
    }
    g_autofree char *caption = g_strdup_printf(
        "Here it held %s and missed %.2f million times a second. With a cache to itself, the same "
        "work would miss as follows. Misses do not foretell time, so none is given.",
        text_bytes(baseline->target.bytes).text, baseline->misses_per_s.value / 1e6);
    table_print_captioned(table, caption, out, style);
}

json_t *what_if_json(const Assessment *assessment, const uint64_t *sizes, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        struct sized_misses at = misses_if_known(assessment, (double)sizes[i]);
        struct misses each = per_work(assessment->curve, at.per_s);
        json_t *json = sized_json(at);
        json_object_update_new(json, json_pack("{so so so sn}", "misses_per_work",
                                               json_measure(each.value), "misses_per_work_low",
                                               json_measure(each.low), "misses_per_work_high",
                                               json_measure(each.high), "slowdown"));
        json_array_append_new(list, json);
    }
    return list;
}
