#include "analysis/show/draw/chart.h"

#include <math.h>

static void clear_dot(void *dot)
{
    g_free(((struct dot *)dot)->tip);
}

static void clear_rule(void *rule)
{
    g_free(((struct rule *)rule)->label);
}

Chart *chart_new(void)
{
    Chart *chart = g_new0(Chart, 1);
    chart->x.least = chart->x.most = chart->y.least = chart->y.most = chart->level = NAN;
    chart->rules = g_array_new(false, false, sizeof(struct rule));
    g_array_set_clear_func(chart->rules, clear_rule);
    chart->grid = (struct grid){g_ptr_array_new_with_free_func(g_free),
                                g_ptr_array_new_with_free_func(g_free),
                                g_array_new(false, false, sizeof(struct dot))};
    return chart;
}

struct trace *chart_add_trace(Chart *chart, char *label, enum trace_style style)
{
    g_assert(chart->count < MAX_TRACES);
    struct trace *trace = &chart->traces[chart->count++];
    *trace = (struct trace){label, NULL, style, g_array_new(false, false, sizeof(struct dot))};
    g_array_set_clear_func(trace->dots, clear_dot);
    return trace;
}

void chart_free(Chart *chart)
{
    if (!chart)
        return;
    for (size_t i = 0; i < chart->count; i++) {
        g_free(chart->traces[i].label);
        g_free(chart->traces[i].remark);
        g_array_unref(chart->traces[i].dots);
    }
    g_array_unref(chart->rules);
    g_ptr_array_unref(chart->grid.rows);
    g_ptr_array_unref(chart->grid.columns);
    g_array_unref(chart->grid.cells);
    g_free(chart->title);
    g_free(chart->subtitle);
    g_free(chart->x.title);
    g_free(chart->y.title);
    g_free(chart->level_label);
    g_free(chart);
}
