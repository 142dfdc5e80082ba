/* Each value's own cost against the cache that was taken, so that the lowest line is the best. */
#pragma once

#include "analysis/assess/compare/scan.h"
#include "analysis/show/draw/chart.h"

Chart *scan_chart(const Scan *scan);
