/* A recording over time: the cost of its samples, those that were rejected, and its marks. */
#pragma once

#include "analysis/curve/curve.h"
#include "analysis/show/plot/chart.h"

/* Reads the curve's recording again. */
Chart *timeline_chart(const Curve *curve, GError **error);
