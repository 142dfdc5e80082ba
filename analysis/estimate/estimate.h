/* Slowdowns and their intervals, from blocks of cost and work. */
#pragma once

#include "analysis/estimate/cleaning.h"

/* The slowdown that separates sensitive from insensitive. */
#define NOTICEABLE_SLOWDOWN 1.05

enum { FEWEST_BLOCKS = 3 };

struct slowdown {
    double value;     /* NAN when too few blocks have both this condition and the baseline */
    double log_error; /* the standard error of log(value) */
    size_t blocks;
    double log_excess;      /* by which the method may read too high, however many samples it has */
    double log_error_below; /* in place of log_error, where the lower end is known better; or 0 */
};

struct estimate {
    struct slowdown at[MAX_CONDITIONS];
    bool has_curve;           /* some condition beside the baseline has a slowdown */
    double baseline_cost;     /* per unit of work */
    double baseline_spread;   /* half the range of the middle 80% of blocks, over their median */
    bool at_equal_core_speed; /* cost followed the core's speed, and slowdowns allow for that */
    struct cleaning cleaning;
};

/* Condition 0 of the blocks is the baseline. Each is set against the one that is given for it. */
void estimate_slowdowns(const struct blocks *blocks, const size_t baseline_of[MAX_CONDITIONS],
                        enum work kind, struct estimate *estimate);

/* A condition's cost over that of condition 0, whichever it was set against. */
static inline double relative_cost(const struct estimate *estimate,
                                   const size_t baseline_of[MAX_CONDITIONS], size_t condition)
{
    size_t baseline = baseline_of[condition];
    return estimate->at[condition].value * (baseline ? estimate->at[baseline].value : 1);
}

/* The bound on one side (-1 or +1) of an interval that misses with that probability. */
double slowdown_bound(struct slowdown slowdown, double miss_probability, int side);
