#include "analysis/show/plot/miss_chart.h"

#include "analysis/show/plot/titles.h"
#include "base/text.h"

#include <math.h>

enum { MOST_PARTS_DRAWN = 4, NAME_CHARACTERS = 36 };

static const double MIB = 1 << 20, MILLION = 1e6;

bool has_miss_curve(const GPtrArray *assessments)
{
    for (size_t i = 0; i < assessments->len; i++)
        if (((const Assessment *)assessments->pdata[i])->misses)
            return true;
    return false;
}

static double place_of(double bytes)
{
    return log2(bytes / MIB);
}

static void add_dot(struct trace *trace, struct sized_misses at, bool with_interval)
{
    struct misses millions = misses_times(at.per_s, 1 / MILLION);
    struct dot dot = {place_of(at.cache_bytes), millions.value, with_interval ? millions.low : NAN,
                      with_interval ? millions.high : NAN};
    if (!isfinite(dot.x) || !isfinite(dot.y))
        return;
    g_autofree char *name = text_shortened(trace->label, NAME_CHARACTERS);
    dot.tip = g_strdup_printf(
        "%s\nwith %s%s\n%s million a second (%s to %s)", name, text_bytes(at.cache_bytes).text,
        at.extrapolated ? ", extrapolated" : "", text_number(millions.value).text,
        text_number(millions.low).text, text_number(millions.high).text);
    g_array_append_val(trace->dots, dot);
}

static void add_curve(Chart *chart, const Assessment *assessment, char *label)
{
    double sizes[MOST_CURVE_SIZES];
    struct trace *trace = chart_add_trace(chart, label, TRACE_LINE);
    size_t count = miss_curve_sizes(assessment->misses, sizes);
    if (count == 0)
        trace->remark = g_strdup("no values");
    else if (isnan(misses_in_cache(assessment->misses, sizes[0]).per_s.high))
        trace->remark = g_strdup("only a lower bound");
    for (size_t i = 0; i < count; i++)
        add_dot(trace, misses_in_cache(assessment->misses, sizes[i]), true);
}

static void add_measured(Chart *chart, const Curve *curve)
{
    struct trace *trace =
        chart_add_trace(chart, g_strdup("measured, by what it held"), TRACE_POINTS);
    double least = g_array_index(chart->traces[0].dots, struct dot, 0).x - 1;
    EACH_POINT (point, curve)
        if (point_is_trusted(point) && place_of(point->target.bytes) >= least)
            add_dot(
                trace,
                (struct sized_misses){point->target.bytes, misses_at_baseline_speed(curve, point)},
                true);
    trace->remark = trace->dots->len ? NULL : g_strdup("no values");
}

static void add_parts(Chart *chart, const Assessment *assessment)
{
    double sizes[MOST_CURVE_SIZES];
    uint32_t ids[MOST_CURVE_PARTS];
    size_t count = miss_curve_sizes(assessment->misses, sizes),
           parts = miss_curve_parts(assessment->misses, ids);
    /* A lone part would only hide the whole. */
    for (size_t part = 0; parts > 1 && part < MIN(parts, MOST_PARTS_DRAWN); part++) {
        const struct data_part *named =
            &g_array_index(assessment->curve->tally->data_parts, struct data_part, ids[part]);
        struct trace *trace = chart_add_trace(chart, text_printable(named->name), TRACE_LINE);
        for (size_t i = 0; i < count; i++)
            add_dot(trace, misses_of_part(assessment->misses, ids[part], sizes[i]), false);
    }
}

static void add_knees(Chart *chart, const struct miss_shape *shape)
{
    for (const struct knee *knee = shape->knees; knee < shape->knees + shape->knee_count; knee++)
        g_array_append_val(
            chart->rules,
            ((struct rule){place_of(knee->bytes),
                           g_strconcat("knee at ", text_bytes(knee->bytes).text, NULL), 0}));
}

Chart *miss_chart(const GPtrArray *assessments, GError **error)
{
    if (!has_miss_curve(assessments)) {
        fail(error, "--axis=size: there is no miss curve; record for a few seconds with "
                    "--probe=inside");
        return NULL;
    }
    Chart *chart = chart_new();
    title_chart(chart, assessments, PRESSURE_CACHE);
    chart->x = (struct axis){g_strdup("a cache to itself (MiB)"), NAN, NAN, .doubles = true};
    chart->y = (struct axis){g_strdup("million misses a second"), 0, NAN};
    if (assessments->len > 1) {
        g_free(chart->title);
        chart->title = g_strdup("Misses in a cache of any size");
        for (size_t i = 0; i < assessments->len; i++)
            add_curve(chart, assessments->pdata[i], curve_title(assessments, i));
        return chart;
    }
    const Assessment *assessment = assessments->pdata[0];
    add_curve(chart, assessment, g_strdup("miss curve"));
    add_measured(chart, assessment->curve);
    add_parts(chart, assessment);
    add_knees(chart, &assessment->miss_shape);
    return chart;
}
