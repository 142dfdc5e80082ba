#pragma once

#include "analysis/assess/conclusions.h"

/* One short run is thin evidence. */
enum { RUNS_TO_JUDGE_BY = 3 };

/* A point that may be above 5%; NULL when all are surely below. Less pressure cannot cost more, so
 * the hardest speaks for the others, unless one of them plainly disagrees. */
const struct point *maybe_slowed_point(struct points points);

/* The point whose slowdown is most surely above 5%; NULL when none is. */
const struct point *surely_slowed_point(struct points points);

/* The figure to give where there is such a point. The highest of several reads too high by chance,
 * so the hardest speaks unless it is plainly less slowed. It costs at least what a lesser one does.
 */
struct point telling_point(struct points points);

/* Whether every group of points has a slowdown that is surely above 5%. */
bool all_are_slowed(const Curve *curve);

/* Whether each has one that is surely there, and likely above 5%. No all-clear is then in question,
 * and the measurement was not blind. */
bool all_show_a_slowdown(const Curve *curve);

/* On the bandits' rates, or on one neighbour. The assessment must have its doubts. */
enum verdict verdict_on(const Assessment *assessment, struct points points);

/* Sets the verdict on cache and the knee, and what the program is limited by. */
void reach_verdict(Assessment *assessment);

/* Whether more runs would change no verdict. */
bool is_decided(const Assessment *assessment);

/* Whether a verdict is open for want of samples alone. */
bool more_samples_could_decide(const Assessment *assessment);

/* Whether more runs may lift a doubt that stops a pass. */
bool doubt_may_pass(const Finding *doubt, const Curve *curve);
