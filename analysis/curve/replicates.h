/* A recording as separate measurements of one curve, for the spread between runs. */
#pragma once

#include "analysis/curve/curve.h"

/* With more runs than this, neighbours are pooled. */
enum { MAX_REPLICATES = 32 };

struct replicates {
    size_t count;
    uint64_t began_ns[MAX_REPLICATES]; /* monotonic; 0 for one with no samples */
    double log_baseline_cost[MAX_REPLICATES], log_baseline_misses[MAX_REPLICATES];
    double log_slowdown[MAX_CONDITIONS]
                       [MAX_REPLICATES]; /* by the curve's points; NAN where missing */
};

/* Reads the curve's recording again. A curve of whole runs, or of one run, has none. To be freed.
 */
struct replicates *read_replicates(const Curve *curve, GError **error);

/* For one unit of work. As many are added as would cost 1% of its time, so that a rise from next to
 * none to a few is no large ratio. */
struct misses comparable_misses(const PerfHeader *header, const struct totals *totals,
                                double cost_per_work);
