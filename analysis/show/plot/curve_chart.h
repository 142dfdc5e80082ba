/* Charts of curves, by any metric. */
#pragma once

#include "analysis/assess/assessment.h"
#include "analysis/show/plot/chart.h"

enum cache_axis { AXIS_TAKEN, AXIS_LEFT, AXIS_TARGET /* what the target held */ };

struct chart_request {
    const char *metric; /* NULL for slowdown or, where there is none, the best that there is */
    enum cache_axis axis;
};

Chart *curve_chart(const GPtrArray *assessments, const struct chart_request *request,
                   GError **error);

/* Whether any of the curves has values of the metric. */
bool has_metric(const GPtrArray *assessments, const char *metric);

/* What tells this curve from the others; valid UTF-8, to be freed. */
char *curve_title(const GPtrArray *assessments, size_t index);
