/* What a flat curve may have passed over: a phase of the job too short to show in the slowdown at
 * the largest size. This goes by every visit in its order, and sets none aside. */
#pragma once

#include "analysis/curve/point.h"

/* All but the chance are shares of the job. All are 0 where no size counts. */
struct short_phases {
    double odd_cost;         /* that visits add which were slower than the baseline around them */
    double longest_gap;      /* that the largest size did not visit, as a share of one run */
    double chance_unvisited; /* that a phase which matters fell wholly in such gaps */
    double chance_unseen;    /* likewise, in gaps with no good visit at any size */
};

struct short_phases find_short_phases(const struct series *series, enum work work,
                                      struct points sizes, bool of_a_service);
