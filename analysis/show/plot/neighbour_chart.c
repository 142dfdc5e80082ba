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

Chart *neighbour_chart(const GPtrArray *assessments, GError **error)
{
    g_autoptr(Chart) chart = chart_new();
    struct grid *grid = &chart->grid;
    for (size_t i = 0; i < assessments->len; i++)
        add_columns(grid->columns, curve_in(assessments, i));
    if (grid->columns->len > MAX_NEIGHBOURS) {
        fail(error, "one plot holds %d neighbours at most; name fewer recordings", MAX_NEIGHBOURS);
        return NULL;
    }
    for (size_t row = 0; row < assessments->len; row++) {
        g_ptr_array_add(grid->rows, curve_title(assessments, row));
        for (size_t column = 0; column < grid->columns->len; column++) {
            const struct point *point =
                curve_point_beside(curve_in(assessments, row), grid->columns->pdata[column]);
            struct dot cell = {.y = NAN};
            if (point)
                cell = (struct dot){0, point->slowdown.value, point->slowdown_low,
                                    point->slowdown_high, point->trust != TRUST_YES};
            g_array_append_val(grid->cells, cell);
        }
    }
    title_chart(chart, assessments, PRESSURE_NEIGHBOUR);
    return g_steal_pointer(&chart);
}
