#include "analysis/show/plot/curve_chart.h"

#include "analysis/show/report/report.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <stddef.h>
#include <string.h>

enum { TIP_CHARACTERS = 36 };

/* In order of preference, for when none is asked for. */
static const struct metric {
    const char *name, *title;
    size_t offset;
} METRICS[] = {
    {"slowdown", "slowdown", offsetof(struct point, slowdown.value)},
    {"cpi", "cycles per instruction", offsetof(struct point, cpi)},
    {"throughput", "work per CPU second", offsetof(struct point, work_per_second)},
    {"held", "cache held", offsetof(struct point, held_bytes)},
    {"pirate-cpi", "pirate's CPI over its reference", offsetof(struct point, pirate_cpi_ratio)},
    {"miss-ratio", "LLC misses per access", offsetof(struct point, miss_ratio)},
    {"fetch-ratio", "LLC fetches per access", offsetof(struct point, fetch_ratio)},
    {"mpki", "LLC misses per 1000 instructions", offsetof(struct point, mpki)},
    {"traffic", "memory traffic (GB/s)", offsetof(struct point, traffic_gb_per_s)},
};
enum { SLOWDOWN, THROUGHPUT = 2, HELD };

/* NULL for the name of a counter. */
static const struct metric *metric_named(const char *name)
{
    g_autofree char *spelled = g_strdelimit(g_ascii_strdown(name, -1), "_ ", '-');
    for (size_t i = 0; i < G_N_ELEMENTS(METRICS); i++)
        if (strcmp(spelled, METRICS[i].name) == 0)
            return &METRICS[i];
    return strcmp(spelled, "hold") == 0 ? &METRICS[HELD] : NULL;
}

static double metric_value(const Curve *curve, const struct point *point, const char *name)
{
    const struct metric *metric = metric_named(name);
    if (metric)
        return G_STRUCT_MEMBER(double, point, metric->offset);
    int counter = counter_named(curve->header, name);
    return counter < 0 ? NAN : point->counter_per_work[counter];
}

bool has_metric(const GPtrArray *curves, const char *metric)
{
    bool of_pirates = metric_named(metric) == &METRICS[HELD];
    for (size_t i = 0; i < curves->len; i++) {
        const Curve *curve = curves->pdata[i];
        for (const struct point *point = curve->points; point < curve->points + curve->count;
             point++)
            if (isfinite(metric_value(curve, point, metric)) &&
                (!of_pirates || point->requested_bytes > 0))
                return true;
    }
    return false;
}

static bool refuse_metric(const GPtrArray *curves, const char *metric, GError **error)
{
    const PerfHeader__TargetSetup *target = ((const Curve *)curves->pdata[0])->header->t_setup;
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(METRICS) + target->n_ctr; i++) {
        const char *name = i < G_N_ELEMENTS(METRICS) ? METRICS[i].name
                                                     : target->ctr[i - G_N_ELEMENTS(METRICS)]->name;
        if (name && has_metric(curves, name))
            g_string_append_printf(known, "%s%s", known->len ? ", " : "", name);
    }
    return fail(error, "--metric: %s `%s`; what can be plotted: %s",
                metric_named(metric) ? "nothing was measured for"
                                     : "no metric or recorded counter is named",
                metric, known->len ? known->str : "nothing");
}

static char *own_title(const Curve *curve)
{
    char *name = curve_label(curve, "name");
    name = name ? name : g_strdup(curve->command);
    if (!curve->tally->region_name)
        return name;
    char *title = g_strdup_printf("%s, in %s", curve->tally->region_name, name);
    g_free(name);
    return title;
}

char *curve_title(const GPtrArray *curves, size_t index)
{
    const Curve *curve = curves->pdata[index];
    g_autofree char *title = own_title(curve);
    for (size_t i = 0; i < curves->len; i++) {
        g_autofree char *other = own_title(curves->pdata[i]);
        if (i != index && strcmp(title, other) == 0)
            return g_strdup_printf("%s: %s", curve->name, title);
    }
    return g_steal_pointer(&title);
}

static char *point_tip(const struct point *point, const char *metric, double value,
                       const char *title)
{
    g_autofree char *heading = title ? text_shortened(title, TIP_CHARACTERS) : NULL;
    g_autofree char *name = text_shortened(metric, TIP_CHARACTERS);
    GString *tip = g_string_new(heading);
    g_string_append_printf(tip, "%s%s asked, %s held", heading ? "\n" : "",
                           text_bytes(point->requested_bytes).text,
                           text_bytes(point->held_bytes).text);
    if (metric_named(metric) != &METRICS[SLOWDOWN] && metric_named(metric) != &METRICS[HELD])
        g_string_append_printf(tip, "\n%s %s", name, text_number(value).text);
    if (isfinite(point->slowdown.value))
        g_string_append_printf(tip, "\nslowdown %.2f (%.2f to %.2f)", point->slowdown.value,
                               point->slowdown_low, point->slowdown_high);
    g_string_append_printf(tip, "\n%" PRIu64 " samples; %s", point->samples,
                           point->trust == TRUST_YES ? "trusted" : trust_text(point->trust));
    return g_string_free(tip, false);
}

struct plan {
    const char *metric;
    bool cache_left;
    double unit_bytes;
};

static void add_dots(struct trace *trace, const Curve *curve, const struct plan *plan)
{
    const struct metric *metric = metric_named(plan->metric);
    for (const struct point *point = curve->points; point < curve->points + curve->count; point++) {
        double value = metric_value(curve, point, plan->metric);
        double bytes = plan->cache_left ? point->available_bytes : point_taken_bytes(point);
        struct dot dot = {bytes / plan->unit_bytes, value, NAN, NAN, point->trust != TRUST_YES};
        if (!isfinite(value))
            continue;
        if (metric == &METRICS[SLOWDOWN]) {
            dot.low = point->slowdown_low;
            dot.high = point->slowdown_high;
        } else if (metric == &METRICS[THROUGHPUT]) {
            dot.low = value * point->slowdown.value / point->slowdown_high;
            dot.high = value * point->slowdown.value / point->slowdown_low;
        } else if (metric == &METRICS[HELD]) {
            dot.x = point->requested_bytes / plan->unit_bytes;
            dot.y = value / plan->unit_bytes;
        }
        dot.tip = point_tip(point, plan->metric, value, trace->label);
        g_array_append_val(trace->dots, dot);
    }
}

static void add_curve(Chart *chart, const GPtrArray *curves, size_t index, const struct plan *plan)
{
    const Curve *curve = curves->pdata[index];
    bool alone = curves->len == 1;
    struct trace *trace =
        chart_add_trace(chart, alone ? NULL : curve_title(curves, index), TRACE_LINE);
    add_dots(trace, curve, plan);
    if (trace->dots->len == 0)
        trace->remark = g_strdup("no values");
    if (isnan(curve->knee_bytes) || metric_named(plan->metric) != &METRICS[SLOWDOWN])
        return;
    double bytes = plan->cache_left ? curve->header->p_setup->cache_size - curve->knee_bytes
                                    : curve->knee_bytes;
    const struct point *early = curve_point_past_knee(curve);
    double named_bytes = !early             ? bytes
                         : plan->cache_left ? early->available_bytes
                                            : point_taken_bytes(early);
    trace->remark = g_strdup_printf("knee %s %s",
                                    !early             ? "at"
                                    : plan->cache_left ? "above"
                                                       : "below",
                                    text_bytes(named_bytes).text);
    struct rule knee = {bytes / plan->unit_bytes, alone ? g_strdup(trace->remark) : NULL,
                        (int)index};
    if (curves->len <= 3)
        g_array_append_val(chart->rules, knee);
}

static void title_axes(Chart *chart, const GPtrArray *curves, const struct plan *plan)
{
    const Curve *first = curves->pdata[0];
    const struct metric *metric = metric_named(plan->metric);
    const char *unit = plan->unit_bytes > 1024 ? "MiB" : "KiB", *work = work_unit(first->work);
    chart->x_per_way =
        first->header->p_setup->ways ? first->header->p_setup->way_size / plan->unit_bytes : 0;
    for (size_t i = 1; i < curves->len; i++) {
        const Curve *curve = curves->pdata[i];
        if (curve->header->p_setup->way_size != first->header->p_setup->way_size)
            chart->x_per_way = 0;
        if (curve->work != first->work)
            work = work_unit(WORK_NONE);
    }
    const char *side = metric == &METRICS[HELD] ? "asked for" : plan->cache_left ? "left" : "taken";
    chart->x = (struct axis){g_strdup_printf("shared cache %s (%s)", side, unit),
                             plan->cache_left ? NAN : 0, NAN, true};
    chart->y.least = 0;
    if (!metric) {
        chart->y.title = g_strdup_printf("%s per %s", plan->metric, work);
    } else if (metric == &METRICS[THROUGHPUT]) {
        chart->y.title =
            g_strdup_printf("%s%ss per CPU second", work, g_str_has_suffix(work, "s") ? "e" : "");
    } else if (metric == &METRICS[HELD]) {
        chart->y.title = g_strdup_printf("%s (%s)", metric->title, unit);
        chart->y.binary = true;
    } else {
        chart->y.title = g_strdup(metric->title);
    }
    if (metric != &METRICS[SLOWDOWN])
        return;
    /* Wide enough that noise around 1 looks like noise. */
    chart->y.least = 1;
    chart->y.most = 1.15;
    chart->level = NOTICEABLE_SLOWDOWN;
    chart->level_label = g_strdup("5% slower");
}

static void title_chart(Chart *chart, const GPtrArray *curves)
{
    const Curve *curve = curves->pdata[0];
    if (curves->len > 1)
        return;
    const Machine *machine = curve->header->machine;
    chart->title = curve_title(curves, 0);
    chart->subtitle = g_strdup_printf(
        "%s%s; %s cache%s%s", verdict_name(curve->verdict),
        curve->estimate.has_curve ? "" : ", with no slowdown measured",
        text_bytes(curve->header->p_setup->cache_size).text, machine && machine->cpu ? ", " : "",
        machine && machine->cpu ? machine->cpu : "");
}

Chart *curve_chart(const GPtrArray *curves, const struct chart_request *request, GError **error)
{
    struct plan plan = {request->metric, request->cache_left, 1024};
    if (curves->len > MAX_TRACES) {
        fail(error, "one plot holds %d curves at most; `pirate report` ranks more", MAX_TRACES);
        return NULL;
    }
    if (plan.metric && !has_metric(curves, plan.metric) &&
        metric_named(plan.metric) != &METRICS[SLOWDOWN]) {
        refuse_metric(curves, plan.metric, error);
        return NULL;
    }
    for (size_t i = 0; !plan.metric && i < G_N_ELEMENTS(METRICS); i++)
        plan.metric = has_metric(curves, METRICS[i].name) ? METRICS[i].name : NULL;
    if (!plan.metric)
        plan.metric = METRICS[SLOWDOWN].name;
    for (size_t i = 0; i < curves->len; i++)
        if (((const Curve *)curves->pdata[i])->header->p_setup->cache_size > 2 << 20)
            plan.unit_bytes = 1 << 20;

    Chart *chart = chart_new();
    title_chart(chart, curves);
    title_axes(chart, curves, &plan);
    for (size_t i = 0; i < curves->len; i++)
        add_curve(chart, curves, i, &plan);
    return chart;
}
