/* Slowdowns between a visit and the baseline's visit right before or after it. */
#pragma once

#include "analysis/samples/blocks.h"

/* With more, every other one is let go. */
enum { MOST_ADJACENT_PAIRS = 4096 };

struct adjacent_pair {
    float log_slowdown; /* infinite where one of the two had no work */
    float cost_before;  /* of the series, which places the pair in the job */
    uint16_t condition;
};

struct adjacent_visits {
    GArray *pairs; /* struct adjacent_pair, in order; NULL for none */
    uint64_t seen;
    unsigned halvings;
    struct cell latest; /* with no cost where the next visit has none to be set against */
    size_t latest_condition;
};

/* A cell with no cost is a gap, as a rejected sample is. Condition 0 is the baseline. */
void adjacent_add(struct adjacent_visits *visits, size_t condition, struct cell cell,
                  double cost_before);
void adjacent_clear(struct adjacent_visits *visits);
