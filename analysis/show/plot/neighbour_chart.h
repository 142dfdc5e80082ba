#pragma once

#include "analysis/show/draw/chart.h"

/* A heat map, with a row for each recording and a column for each neighbour: of slowdown, or of p99
 * over the baseline's. */
Chart *neighbour_chart(const GPtrArray *assessments, bool of_p99, GError **error);
