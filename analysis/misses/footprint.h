/* The memory that a program touches in a given time. Where that footprint is as large as a cache,
 * its slope is what the program would miss in that cache, if it dropped the line that was used
 * longest ago. */
#pragma once

#include "analysis/probes/ages.h"

/* What the footprint gains in each span of age, at the speed of the baseline. */
struct footprint {
    int spans; /* that probes reached */
    double resident_bytes;
    struct growth {
        double bytes, ns;
        double variance; /* of the bytes, from counting */
        double one_hit_bytes;
    } in[AGE_SPANS];
};

/* `speed` is the target's in each span, over that at the baseline. `left_out` is a group, or -1. */
struct footprint footprint_of(const struct ages *ages, const double speed[AGE_SPANS], int left_out);

/* Runs of spans that have enough hits between them to give a slope. */
struct steps {
    int count, end[AGE_SPANS];
};

struct steps steps_for(const struct footprint *footprint);

/* Misses a second at rising sizes, one for each step. They never rise. */
struct slopes {
    int count;
    struct slope {
        double bytes, misses, error; /* the standard error of counting */
        double one_hit;              /* what one more hit would have added */
    } at[AGE_SPANS];
    double misses_at_zero, reached_bytes, resident_bytes;
};

struct slopes slopes_of(const struct footprint *footprint, const struct steps *steps);

/* On a straight line between the nearest two. */
struct slope slope_at(const struct slopes *slopes, double bytes);
