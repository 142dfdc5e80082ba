#include "analysis/show/plot/scan_chart.h"

#include "analysis/show/report/scan_report.h"

#include <math.h>

G_STATIC_ASSERT((int)MAX_SCANNED <= (int)MAX_TRACES);

static const double MIB = 1 << 20;

static void add_value(Chart *chart, const Scan *scan, const struct scanned *scanned, double unit)
{
    static const char *const remarks[] = {NULL, "best alone", "best crowded", "best in both"};
    const Curve *curve = scanned->assessment->curve;
    struct trace *trace = chart_add_trace(chart, text_printable(scanned->value), TRACE_LINE);
    const struct scanned_cost *alone = &scanned->in[CASE_ALONE];
    unsigned wins = 0;
    for (enum scan_case which = 0; which < CASES; which++)
        wins |= (scan->rankings[which].outcome == RANKED_BEST &&
                 scan->rankings[which].lowest == scanned)
                << which;
    trace->remark = g_strdup(isnan(alone->value) ? "no cost" : remarks[wins]);
    EACH_POINT (point, curve) {
        bool crowded = scan->crowded && same_condition(point->condition, scan->crowded->condition);
        double cost =
            crowded ? scanned->in[CASE_CROWDED].value : alone->value * point->slowdown.value;
        /* So many bands would hide the lines. */
        struct dot dot = {point_taken_bytes(point) / MIB, cost / unit, NAN, NAN};
        if (!isfinite(cost) || !point_is_trusted(point))
            continue;
        dot.tip = g_strdup_printf(
            "%s\n%s taken\n%s", trace->label, text_bytes(point_taken_bytes(point)).text,
            (scan_cost_is_time(scan) ? text_duration : text_number)(cost).text);
        g_array_append_val(trace->dots, dot);
    }
}

Chart *scan_chart(const Scan *scan)
{
    static const char *const units[] = {" (ns)", " (µs)", " (ms)", " (s)"};
    const struct scanned *lowest = scan->rankings[CASE_ALONE].lowest;
    size_t step = 0;
    while (lowest && scan_cost_is_time(scan) && step + 1 < G_N_ELEMENTS(units) &&
           lowest->in[CASE_ALONE].value >= pow(1000, (double)step + 1))
        step++;
    Chart *chart = chart_new();
    g_autofree char *cost = scan_cost_name(scan);
    chart->title = g_strdup("The cost of each value, alone and crowded");
    chart->subtitle = g_strdup("the lowest line is the best");
    chart->x = (struct axis){g_strdup("shared cache taken (MiB)"), 0, NAN, true};
    chart->y =
        (struct axis){g_strconcat(cost, scan_cost_is_time(scan) ? units[step] : "", NULL), 0, NAN};
    for (size_t i = 0; i < scan->count; i++)
        add_value(chart, scan, &scan->of[i], pow(1000, (double)step));
    return chart;
}
