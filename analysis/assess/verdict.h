#pragma once

#include "analysis/assess/findings.h"

/* Each of several points gets its share of the chance to be wrong. */
double miss_per_point(const Curve *curve);

/* The point that may be furthest above 5%; NULL when each is surely below. */
const struct point *maybe_slowed_point(const Curve *curve);

/* The point whose slowdown is most surely above 5%; NULL when none is. */
const struct point *surely_slowed_point(const Curve *curve);

/* Sets the verdict and the knee, from the points and the doubts. */
void reach_verdict(Assessment *assessment);
