/* Charts of curves, by any metric. */
#pragma once

#include "analysis/assess/assessment.h"
#include "analysis/show/draw/chart.h"

enum axis_subject {
    AXIS_UNSAID, /* the first kind of pressure that was applied */
    AXIS_TAKEN,
    AXIS_LEFT,
    AXIS_TARGET, /* what the target held */
    AXIS_BANDWIDTH,
    AXIS_NEIGHBOURS,
    AXIS_SIZE, /* of an imagined cache, for the miss curve */
};

struct chart_request {
    const char *metric; /* NULL for slowdown or, where there is none, the best that there is */
    enum axis_subject axis;
    const struct scan *scan; /* whose costs are drawn in place of any metric; or NULL */
};

Chart *curve_chart(const GPtrArray *assessments, const struct chart_request *request,
                   GError **error);

/* Whether any of the curves has values of the metric. */
bool has_metric(const GPtrArray *assessments, const char *metric);

/* Whether any has a slowdown, and what the target held, with some cache taken. */
bool has_true_curve(const GPtrArray *assessments);

/* Whether any of the curves has that kind of pressure beside its baseline. */
bool has_pressure(const GPtrArray *assessments, enum pressure_kind kind);
