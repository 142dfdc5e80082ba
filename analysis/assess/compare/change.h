/* The change in slowdown at one size, from the runs of two recordings. */
#pragma once

#include "analysis/curve/replicates.h"
#include "base/statistics.h"

enum side { BASELINE_SIDE, CANDIDATE_SIDE, SIDE_COUNT };

/* One side at one size. Where it has too few runs, its point speaks for it. */
struct runs_at_size {
    const struct point *point;
    size_t count;
    const double *log_slowdown;
    const uint64_t *began_ns;
};

/* Ratios are the candidate's slowdown over the baseline's. */
struct change {
    const struct point *point; /* the baseline side's */
    double slowdown[SIDE_COUNT];
    struct slowdown ratio;
    bool spread_known;
    /* The ratio with an effect of order taken out; the same as the ratio where none shows. */
    double ratio_without_order;
    enum { CHANGE_NONE, CHANGE_FALL, CHANGE_RISE, CHANGE_BY_ORDER, CHANGE_UNSURE } finding;
};

/* In the form of a slowdown, so that each is compared like one. */
struct slowdown mean_of_logs(const struct moments *logs);
struct slowdown baseline_cost_of(const Curve *curve);

/* `alternated`: run i of one side was made next to run i of the other. `later` is the side that
 * was recorded after the other where they were not. */
struct change estimate_change(const struct runs_at_size sides[SIDE_COUNT], bool alternated,
                              enum side later);

/* Sets the finding. `tests` is how many changes are judged in all. */
void judge_change(struct change *change, double threshold, size_t tests);

/* The one with the gravest finding, and of those the largest; NULL for none. */
const struct change *most_telling_change(const struct change *changes, size_t count);
