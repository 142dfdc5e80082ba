/* How much of its memory the target changed between two readings, and between three. */
#pragma once

#include "proto/probes.h"

/* Of any number of samples. Each weighs as much as it lasted. */
struct change_sums {
    double elapsed_ns, cpu_ns;
    double bytes[CHANGE_AGES]; /* that changed in that time, going by the rate at each age */
    double squares[CHANGE_AGES], products; /* of those, in each sample */
};

/* Of one sample; they are of no time where it tells nothing. */
struct change_sums changes_of(const PerfCtrDump *frame);
void changes_pool(struct change_sums *sums, const struct change_sums *more);

/* Half way between the two ages, which is where the slope holds. */
double changed_bytes(const struct change_sums *sums);

/* Of the log of what changed, against the log of the age. */
double slope_of_changes(const struct change_sums *sums);
double slope_error_of_changes(const struct change_sums *sums);
