/* A figure as all the samples give it, and as they do with each group left out in turn. Sums and
 * ratios of such figures then have honest intervals, however their terms vary together. */
#pragma once

#include "analysis/data/sums.h"

enum { WITH_ALL_GROUPS = DATA_GROUPS, JACKKNIFE_VALUES };

struct jackknife {
    double values[JACKKNIFE_VALUES]; /* by the group that is left out */
    double other_variance;           /* of errors that all groups share */
};

/* Of sums that are given for each group. */
struct jackknife jackknife_ratio(const double numerators[DATA_GROUPS],
                                 const double denominators[DATA_GROUPS]);

struct jackknife jackknife_constant(double value);
void jackknife_add(struct jackknife *sum, double factor, const struct jackknife *term);

/* The whole's other variance is left out. */
struct jackknife jackknife_share(const struct jackknife *part, const struct jackknife *whole);

/* Half the width of its 95% interval, from the groups that have those bits. NAN for too few. */
double jackknife_margin(const struct jackknife *figure, unsigned groups);
