/* One page with everything in it: no script, and nothing to fetch. */
#pragma once

#include "analysis/show/plot/curve_chart.h"

#include <stdio.h>

bool print_html_report(const GPtrArray *assessments, const struct chart_request *request, FILE *out,
                       GError **error);
