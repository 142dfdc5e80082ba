#pragma once

#include "analysis/show/plot/curve_chart.h"

/* Whether the path's ending names a kind of plot. */
bool check_plot_path(const char *path, GError **error);

/* As SVG, PNG, PDF or an HTML report, by the path's ending. */
bool write_plot(const GPtrArray *assessments, const struct chart_request *request, const char *path,
                GError **error);
