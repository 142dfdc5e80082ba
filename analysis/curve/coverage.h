/* How much of the job a source of work speaks for. All are shares of the target's cost. */
#pragma once

#include "analysis/curve/point.h"

/* A part that is left, and takes three times as long with less cache, costs the whole 5%. */
#define NEARLY_ALL_OF_THE_JOB 0.975

struct coverage {
    double inside;        /* the regions that are reported; 1 without any */
    double at_work;       /* of that, what fell in samples with some of the work */
    double measured;      /* and what went into the slowdown: not a start-up unlike the rest, nor
                             rejected sweeps */
    double past_start_up; /* all but such a start-up */
};

struct coverage find_coverage(const struct point_source *source);

static inline double covered_share(struct coverage coverage)
{
    return coverage.inside * MIN(coverage.at_work, coverage.measured);
}
