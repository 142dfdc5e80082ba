#pragma once

#include "analysis/show/draw/chart.h"

/* A heat map, with a row for each recording and a column for each neighbour. */
Chart *neighbour_chart(const GPtrArray *assessments, GError **error);
