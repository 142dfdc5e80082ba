/* What a picture of recordings is called. */
#pragma once

#include "analysis/assess/assessment.h"
#include "analysis/show/draw/chart.h"

/* What tells this curve from the others; valid UTF-8, to be freed. */
char *curve_title(const GPtrArray *assessments, size_t index);

/* Gives the chart a title, and the machine beneath it. */
void title_chart(Chart *chart, const GPtrArray *assessments, enum pressure_kind kind);
