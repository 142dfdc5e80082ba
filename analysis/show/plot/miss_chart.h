/* The miss curve, with the misses that were measured on it. */
#pragma once

#include "analysis/assess/assessment.h"
#include "analysis/show/draw/chart.h"

bool has_miss_curve(const GPtrArray *assessments);

Chart *miss_chart(const GPtrArray *assessments, GError **error);
