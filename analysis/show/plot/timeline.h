#pragma once

#include "analysis/curve/curve.h"
#include "analysis/show/draw/chart.h"

enum timeline_subject { TIMELINE_COST, TIMELINE_HELD /* by the target */, TIMELINE_MISSES };

/* The samples over time, with the marks. Reads the recording again. */
Chart *timeline_chart(const Curve *curve, enum timeline_subject subject, GError **error);
