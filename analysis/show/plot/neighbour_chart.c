#include "analysis/show/plot/neighbour_chart.h"

#include "analysis/show/plot/titles.h"
#include "base/error.h"

#include <math.h>

static void add_columns(GPtrArray *columns, const Curve *curve)
{
    EACH_OF (point, curve_points_of(curve, PRESSURE_NEIGHBOUR)) {
        g_autofree char *command = neighbour_command(curve->header, point->condition);
        if (!g_ptr_array_find_with_equal_func(columns, command, g_str_equal, NULL))
            g_ptr_array_add(columns, g_steal_pointer(&command));
    }
}

static struct dot cell_of(const struct point *point, bool of_p99)
{
    if (!point)
        return (struct dot){.y = NAN};
    const struct response_ratio *ratio = &point->response.ratios[P99];
    return of_p99 ? (struct dot){0, ratio->value, ratio->low, ratio->high, !point_is_trusted(point)}
                  : (struct dot){0, point->slowdown.value, point->slowdown_low,
                                 point->slowdown_high, !point_is_trusted(point)};
}

Chart *neighbour_chart(const GPtrArray *assessments, bool of_p99, GError **error)
{
    g_autoptr(Chart) chart = chart_new();
    struct grid *grid = &chart->grid;
    grid->caption = of_p99 ? "Each row's p99 beside each column, over its p99 alone:"
                           : "Each row's slowdown beside each column:";
    for (size_t i = 0; i < assessments->len; i++)
        add_columns(grid->columns, curve_in(assessments, i));
    if (grid->columns->len > MAX_NEIGHBOURS) {
        fail(error, "one plot holds %d neighbours at most; name fewer recordings", MAX_NEIGHBOURS);
        return NULL;
    }
    for (size_t row = 0; row < assessments->len; row++) {
        g_ptr_array_add(grid->rows, curve_title(assessments, row));
        for (size_t column = 0; column < grid->columns->len; column++) {
            struct dot cell = cell_of(
                curve_point_beside(curve_in(assessments, row), grid->columns->pdata[column]),
                of_p99);
            g_array_append_val(grid->cells, cell);
        }
    }
    title_chart(chart, assessments, PRESSURE_NEIGHBOUR);
    return g_steal_pointer(&chart);
}
