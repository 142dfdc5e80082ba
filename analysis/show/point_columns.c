#include "analysis/show/point_columns.h"

#include <math.h>

/* clang-format off */
#define COLUMNS(X) \
    X(ways, REAL, "The request in cache ways", \
      point->ways == floor(point->ways) ? value_whole(point->ways) : value_real(point->ways)) \
    X(requested_bytes, INTEGER, "Cache asked of the pirates", value_whole(point->requested_bytes)) \
    X(held_bytes, INTEGER, "Cache that they held", value_whole(point->held_bytes)) \
    X(available_bytes, INTEGER, "The nominal cache size, less what was held", \
      value_whole(point->available_bytes)) \
    X(samples, INTEGER, "Samples used", value_counted(true, point->samples)) \
    X(rejected_samples, INTEGER, "Samples left out", value_counted(true, point->rejected)) \
    X(trusted, BOOLEAN, "Whether the evidence supports the point", \
      value_flag(true, point->trust == TRUST_YES)) \
    X(distrust, TEXT, "Why it does not", \
      value_text(point->trust == TRUST_YES ? NULL : trust_text(point->trust))) \
    X(slowdown, REAL, "Cost of the job over its cost at the baseline", \
      value_real(point->slowdown.value)) \
    X(slowdown_low, REAL, "Lower end of the 95% interval", value_real(point->slowdown_low)) \
    X(slowdown_high, REAL, "Upper end of the 95% interval", value_real(point->slowdown_high)) \
    X(cost_per_work, REAL, "Cost of one unit of work, in cost_unit", \
      value_real(point->cost_per_work)) \
    X(work_per_cpu_s, REAL, "Units of work in a second of CPU time", \
      value_real(point->work_per_second)) \
    X(cpi, REAL, "Cycles per instruction", value_real(point->cpi)) \
    X(miss_ratio, REAL, "LLC misses per LLC access", value_real(point->miss_ratio)) \
    X(fetch_ratio, REAL, "LLC misses and prefetches from memory per LLC access", \
      value_real(point->fetch_ratio)) \
    X(mpki, REAL, "LLC misses per thousand instructions", value_real(point->mpki)) \
    X(traffic_gb_per_s, REAL, "Lines read from memory, in 10^9 bytes a second", \
      value_real(point->traffic_gb_per_s)) \
    X(pirate_cpi_ratio, REAL, "The pirates' CPI over that of the reference sample", \
      value_real(point->pirate_cpi_ratio)) \
    X(pirate_miss_ratio, REAL, "The pirates' LLC misses per line touched", \
      value_real(point->pirate_miss_ratio))
/* clang-format on */

const struct column POINT_COLUMNS[] = {COLUMNS(COLUMN_DESCRIPTION)};
G_STATIC_ASSERT(sizeof((struct column[]){COLUMNS(COLUMN_DESCRIPTION)}) == sizeof POINT_COLUMNS);

void point_values(const struct point *point, struct value *values)
{
    COLUMNS(COLUMN_VALUE)
}
