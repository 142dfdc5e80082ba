/* How much of the job a source of work speaks for. All are shares of the target's cost. */
#pragma once

#include "analysis/curve/point.h"

#define NEARLY_ALL_OF_THE_JOB (1 - PHASE_THAT_MATTERS)

/* Enough to show a slowdown, though not to clear one. */
#define MOST_OF_THE_JOB 0.9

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
