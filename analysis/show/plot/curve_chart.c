#include "analysis/show/plot/curve_chart.h"

#include "analysis/assess/verdict.h"
#include "analysis/show/metrics.h"
#include "analysis/show/plot/miss_chart.h"
#include "analysis/show/plot/neighbour_chart.h"
#include "analysis/show/plot/scan_chart.h"
#include "analysis/show/plot/titles.h"
#include "analysis/show/report/report.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { TIP_CHARACTERS = 36 };

/* NULL for the name of a counter. */
static const struct metric *metric_named(const char *name)
{
    g_autofree char *spelled = g_strdelimit(g_ascii_strdown(name, -1), "_ ", '-');
    const char *wanted = strcmp(spelled, "hold") == 0 ? "held" : spelled;
    for (size_t i = 0; i < METRIC_COUNT; i++)
        if (g_strcmp0(wanted, METRICS[i].plot.name) == 0)
            return &METRICS[i];
    return NULL;
}

static double plotted_value(const Curve *curve, const struct point *point, const char *name)
{
    const struct metric *metric = metric_named(name);
    if (METRIC_IS(metric, target.bytes) &&
        !occupancy_is_useful(point->target, curve->header->p_setup->cache_size))
        return NAN;
    if (metric)
        return metric_number(metric, point);
    int counter = counter_named(curve->header, name);
    return counter < 0 ? NAN : point->counter_per_work[counter];
}

bool has_metric(const GPtrArray *assessments, const char *metric)
{
    bool of_pirates = METRIC_IS(metric_named(metric), held_bytes);
    for (size_t i = 0; i < assessments->len; i++) {
        const Curve *curve = curve_in(assessments, i);
        EACH_OF (point, curve_all_points(curve))
            if (isfinite(plotted_value(curve, point, metric)) &&
                (!of_pirates || point->requested_bytes > 0))
                return true;
    }
    return false;
}

bool has_true_curve(const GPtrArray *assessments)
{
    for (size_t i = 0; i < assessments->len; i++)
        EACH_POINT (point, curve_in(assessments, i))
            if (!is_baseline(point->condition) && isfinite(point->slowdown.value) &&
                isfinite(plotted_value(curve_in(assessments, i), point, "occupancy")))
                return true;
    return false;
}

bool has_pressure(const GPtrArray *assessments, enum pressure_kind kind)
{
    for (size_t i = 0; i < assessments->len; i++) {
        const Curve *curve = curve_in(assessments, i);
        struct points points = curve_points_of(curve, kind);
        if (kind == PRESSURE_CACHE ? curve_is_of_cache(curve) : points.begin < points.end)
            return true;
    }
    return false;
}

static void list_if_plottable(GString *list, const GPtrArray *assessments, const char *name)
{
    if (name && has_metric(assessments, name))
        g_string_append_printf(list, "%s%s", list->len ? ", " : "", name);
}

static bool refuse_metric(const GPtrArray *assessments, const char *metric, GError **error)
{
    const PerfHeader__TargetSetup *target = curve_in(assessments, 0)->header->t_setup;
    g_autoptr(GString) known = g_string_new(NULL);
    for (int i = 1; preferred_metric(i); i++)
        list_if_plottable(known, assessments, preferred_metric(i)->plot.name);
    for (size_t i = 0; i < target->n_ctr; i++)
        list_if_plottable(known, assessments, target->ctr[i]->name);
    return fail(error, "--metric: %s `%s`; what can be plotted: %s",
                metric_named(metric) ? "nothing was measured for"
                                     : "no metric or recorded counter is named",
                metric, known->len ? known->str : "nothing");
}

static bool is_in_bytes(const struct metric *metric)
{
    return METRIC_IS(metric, held_bytes) || METRIC_IS(metric, target.bytes);
}

static char *point_tip(const struct point *point, const char *metric, double value,
                       const char *title)
{
    g_autofree char *heading = title ? text_shortened(title, TIP_CHARACTERS) : NULL;
    g_autofree char *name = text_shortened(metric, TIP_CHARACTERS);
    GString *tip = g_string_new(heading);
    g_string_append(tip, heading ? "\n" : "");
    if (point->condition.kind == PRESSURE_CACHE)
        g_string_append_printf(tip, "%s asked, %s taken", text_bytes(point->requested_bytes).text,
                               text_bytes(point->held_bytes).text);
    else
        g_string_append_printf(tip, "%s GB/s taken", text_number(point->gb_per_s).text);
    if (!METRIC_IS(metric_named(metric), slowdown.value) && !is_in_bytes(metric_named(metric)))
        g_string_append_printf(
            tip, "\n%s %s", name,
            (is_of_response(metric_named(metric)) ? text_duration : text_number)(value).text);
    if (isfinite(point->target.bytes))
        g_string_append_printf(tip, "\ntarget held %s to %s",
                               text_bytes(point->target.low_bytes).text,
                               text_bytes(point->target.high_bytes).text);
    if (isfinite(point->slowdown.value))
        g_string_append_printf(tip, "\nslowdown %.2f (%.2f to %.2f)", point->slowdown.value,
                               point->slowdown_low, point->slowdown_high);
    g_string_append_printf(tip, "\n%" PRIu64 " samples; %s", point->samples,
                           point_is_trusted(point) ? "trusted" : trust_text(point));
    return g_string_free(tip, false);
}

struct plan {
    const char *metric;
    enum axis_subject axis;
    double unit_bytes, unit_ns;
};

static double place_along(const Curve *curve, const struct point *point, const struct plan *plan)
{
    switch (plan->axis) {
    case AXIS_BANDWIDTH:
        return is_either_baseline(point->condition) ? 0 : point->gb_per_s;
    case AXIS_TARGET:
        return plotted_value(curve, point, "occupancy") / plan->unit_bytes;
    case AXIS_LEFT:
        return point->available_bytes / plan->unit_bytes;
    default:
        return point_taken_bytes(point) / plan->unit_bytes;
    }
}

static void add_dots(struct trace *trace, const Curve *curve, const struct plan *plan)
{
    const struct metric *metric = metric_named(plan->metric);
    enum pressure_kind kind = plan->axis == AXIS_BANDWIDTH ? PRESSURE_BANDWIDTH : PRESSURE_CACHE;
    EACH_OF (each, curve_all_points(curve)) {
        const struct point *point = point_shown_with(curve, kind, each);
        if (!point)
            continue;
        double value = plotted_value(curve, point, plan->metric);
        struct dot dot = {place_along(curve, point, plan), value, NAN, NAN,
                          !point_is_trusted(point)};
        if (!isfinite(value) || !isfinite(dot.x))
            continue;
        if (plan->axis == AXIS_TARGET && !METRIC_IS(metric, held_bytes)) {
            dot.x_low = point->target.low_bytes / plan->unit_bytes;
            dot.x_high = point->target.high_bytes / plan->unit_bytes;
        }
        if (METRIC_IS(metric, slowdown.value)) {
            dot.low = point->slowdown_low;
            dot.high = point->slowdown_high;
        } else if (METRIC_IS(metric, work_per_second)) {
            dot.low = value * point->slowdown.value / point->slowdown_high;
            dot.high = value * point->slowdown.value / point->slowdown_low;
        } else if (is_of_response(metric)) {
            /* Its bounds are the next two metrics. */
            dot.y = value / plan->unit_ns;
            dot.low = metric_number(metric + 1, point) / plan->unit_ns;
            dot.high = metric_number(metric + 2, point) / plan->unit_ns;
        } else if (METRIC_IS(metric, misses_per_s) || METRIC_IS(metric, misses_per_work)) {
            double unit = METRIC_IS(metric, misses_per_s) ? 1e6 : 1;
            dot.y = value / unit;
            dot.low = metric_number(metric + 1, point) / unit;
            dot.high = metric_number(metric + 2, point) / unit;
        } else if (METRIC_IS(metric, held_bytes)) {
            dot.x = point->requested_bytes / plan->unit_bytes;
            dot.y = value / plan->unit_bytes;
        } else if (METRIC_IS(metric, target.bytes)) {
            dot.y = value / plan->unit_bytes;
            dot.low = point->target.low_bytes / plan->unit_bytes;
            dot.high = point->target.high_bytes / plan->unit_bytes;
        }
        dot.tip = point_tip(point, plan->metric, value, trace->label);
        g_array_append_val(trace->dots, dot);
    }
}

/* These two say where its rule goes, in bytes, and set its label; NAN for none. */
static double mark_knee(const Assessment *assessment, bool from_left, char **label)
{
    double bytes = from_left
                       ? assessment->curve->header->p_setup->cache_size - assessment->knee_bytes
                       : assessment->knee_bytes;
    if (isfinite(bytes))
        *label = g_strdup_printf("knee %s %s",
                                 !assessment->knee_is_bound ? "at"
                                 : from_left                ? "above"
                                                            : "below",
                                 text_bytes(bytes).text);
    return bytes;
}

static double mark_need(const Assessment *assessment, char **label)
{
    if (assessment->working_set.bound != BOUND_UNKNOWN)
        *label = g_strconcat("needs ", working_set_text(&assessment->working_set).text, NULL);
    return working_set_bytes(&assessment->working_set);
}

static void add_curve(Chart *chart, const GPtrArray *assessments, size_t index,
                      const struct plan *plan)
{
    enum { MOST_RULES = 3 };
    const Assessment *assessment = assessments->pdata[index];
    bool alone = assessments->len == 1;
    /* What the target held need not fall from each size to the next, so a line would zigzag; and
     * one between two lone points would be a guess. */
    struct trace *trace =
        chart_add_trace(chart, alone ? NULL : curve_title(assessments, index),
                        plan->axis == AXIS_TARGET ||
                                (plan->axis != AXIS_BANDWIDTH && curve_is_sparse(assessment->curve))
                            ? TRACE_POINTS
                            : TRACE_LINE);
    add_dots(trace, assessment->curve, plan);
    if (trace->dots->len == 0)
        trace->remark = g_strdup("no values");
    if (trace->remark || plan->axis == AXIS_BANDWIDTH ||
        !METRIC_IS(metric_named(plan->metric), slowdown.value))
        return;
    double bytes = plan->axis == AXIS_TARGET
                       ? mark_need(assessment, &trace->remark)
                       : mark_knee(assessment, plan->axis == AXIS_LEFT, &trace->remark);
    if (!isfinite(bytes) || assessments->len > MOST_RULES)
        return;
    /* A bound on the need may lie past every point. */
    chart->x.most = fmax(chart->x.most, bytes / plan->unit_bytes);
    g_array_append_val(chart->rules,
                       ((struct rule){bytes / plan->unit_bytes,
                                      alone ? g_strdup(trace->remark) : NULL, (int)index}));
}

static void title_axes(Chart *chart, const GPtrArray *assessments, const struct plan *plan)
{
    const Curve *first = curve_in(assessments, 0);
    const struct metric *metric = metric_named(plan->metric);
    const char *unit = plan->unit_bytes > 1024 ? "MiB" : "KiB", *work = work_unit(first->work);
    chart->x_per_way =
        first->header->p_setup->ways ? first->header->p_setup->way_size / plan->unit_bytes : 0;
    for (size_t i = 1; i < assessments->len; i++) {
        const Curve *curve = curve_in(assessments, i);
        if (curve->header->p_setup->way_size != first->header->p_setup->way_size)
            chart->x_per_way = 0;
        if (curve->work != first->work)
            work = work_unit(WORK_NONE);
    }
    static const char *const axes[] = {[AXIS_TAKEN] = "shared cache taken",
                                       [AXIS_LEFT] = "shared cache nominally left",
                                       [AXIS_TARGET] = "cache that the target held",
                                       [AXIS_BANDWIDTH] = "memory bandwidth taken"};
    bool of_cache = plan->axis != AXIS_BANDWIDTH;
    chart->x_per_way *= of_cache;
    chart->ways_title = METRIC_IS(metric, held_bytes) ? "ways asked for"
                        : plan->axis == AXIS_LEFT     ? "ways left"
                        : plan->axis == AXIS_TARGET   ? "ways held"
                                                      : "ways taken";
    chart->x = (struct axis){
        g_strdup_printf("%s (%s)",
                        METRIC_IS(metric, held_bytes) ? "shared cache asked for" : axes[plan->axis],
                        of_cache ? unit : "GB/s"),
        plan->axis == AXIS_LEFT ? NAN : 0, chart->x.most, of_cache};
    chart->y.least = 0;
    if (!metric) {
        chart->y.title = g_strdup_printf("%s per %s", plan->metric, work);
    } else if (METRIC_IS(metric, work_per_second)) {
        chart->y.title =
            g_strdup_printf("%s%ss per CPU second", work, g_str_has_suffix(work, "s") ? "e" : "");
    } else if (is_of_response(metric)) {
        chart->y.title =
            g_strdup_printf("%s (%s)", metric->plot.axis, plan->unit_ns > 1e3 ? "ms" : "µs");
    } else if (is_in_bytes(metric)) {
        chart->y.title = g_strdup_printf("%s (%s)", metric->plot.axis, unit);
        chart->y.binary = true;
    } else {
        chart->y.title = g_strdup(metric->plot.axis);
    }
    if (!METRIC_IS(metric, slowdown.value))
        return;
    /* Wide enough that noise around 1 looks like noise. */
    chart->y.least = 1;
    chart->y.most = 1.15;
    chart->level = NOTICEABLE_SLOWDOWN;
    chart->level_label = g_strdup("5% slower");
}

static bool is_p99(const char *metric)
{
    return metric_named(metric) == metric_named("p99");
}

static enum pressure_kind kind_along(enum axis_subject axis)
{
    return axis == AXIS_BANDWIDTH    ? PRESSURE_BANDWIDTH
           : axis == AXIS_NEIGHBOURS ? PRESSURE_NEIGHBOUR
                                     : PRESSURE_CACHE;
}

static bool settle_axis(const GPtrArray *assessments, struct plan *plan, GError **error)
{
    if (plan->axis == AXIS_UNSAID)
        plan->axis = has_pressure(assessments, PRESSURE_CACHE)       ? AXIS_TAKEN
                     : has_pressure(assessments, PRESSURE_BANDWIDTH) ? AXIS_BANDWIDTH
                                                                     : AXIS_NEIGHBOURS;
    enum pressure_kind kind = kind_along(plan->axis);
    if (!has_pressure(assessments, kind))
        return fail(error, "--axis: that was not measured; record with %s%s",
                    kind == PRESSURE_NEIGHBOUR ? "--with=COMMAND" : "--pressure=",
                    kind == PRESSURE_NEIGHBOUR ? "" : pressure_name(kind));
    if (kind == PRESSURE_NEIGHBOUR && plan->metric && !is_p99(plan->metric) &&
        !METRIC_IS(metric_named(plan->metric), slowdown.value))
        return fail(error,
                    "neighbours are drawn by slowdown or p99; leave out --metric, or see the "
                    "rest with `pirate report`");
    return plan->axis != AXIS_TARGET || has_metric(assessments, "occupancy") ||
           fail(error,
                "--axis=target: what the target held in the cache is unknown; `pirate report` says "
                "why, unless it was recorded with --no-occupancy or by an earlier version");
}

Chart *curve_chart(const GPtrArray *assessments, const struct chart_request *request,
                   GError **error)
{
    if (request->scan)
        return scan_chart(request->scan);
    struct plan plan = {request->metric, request->axis, 1024, 1e3};
    if (assessments->len > MAX_TRACES) {
        fail(error, "one plot holds %d curves at most; `pirate report` ranks more", MAX_TRACES);
        return NULL;
    }
    if (plan.axis == AXIS_SIZE && (!plan.metric || strcmp(plan.metric, "misses") == 0))
        return miss_chart(assessments, error);
    if (plan.axis == AXIS_SIZE) {
        fail(error, "--axis=size draws misses only; leave out --metric");
        return NULL;
    }
    if (plan.metric && !has_metric(assessments, plan.metric) &&
        !METRIC_IS(metric_named(plan.metric), slowdown.value)) {
        refuse_metric(assessments, plan.metric, error);
        return NULL;
    }
    if (!settle_axis(assessments, &plan, error))
        return NULL;
    if (plan.axis == AXIS_NEIGHBOURS)
        return neighbour_chart(assessments, plan.metric && is_p99(plan.metric), error);
    for (int i = 1; !plan.metric && preferred_metric(i); i++)
        if (has_metric(assessments, preferred_metric(i)->plot.name))
            plan.metric = preferred_metric(i)->plot.name;
    if (!plan.metric)
        plan.metric = preferred_metric(1)->plot.name;
    for (size_t i = 0; i < assessments->len; i++)
        if (curve_in(assessments, i)->header->p_setup->cache_size > 2 << 20)
            plan.unit_bytes = 1 << 20;

    for (size_t i = 0; i < assessments->len; i++)
        EACH_OF (point, curve_all_points(curve_in(assessments, i)))
            if (plotted_value(curve_in(assessments, i), point, plan.metric) > 2e6)
                plan.unit_ns = 1e6;
    Chart *chart = chart_new();
    title_chart(chart, assessments, kind_along(plan.axis));
    title_axes(chart, assessments, &plan);
    for (size_t i = 0; i < assessments->len; i++)
        add_curve(chart, assessments, i, &plan);
    return chart;
}
