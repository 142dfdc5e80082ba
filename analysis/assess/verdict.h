#pragma once

#include "analysis/assess/findings.h"

/* A point that may be above 5%; NULL when all are surely below. Taking less cannot cost more, so
 * the largest size speaks for the others, unless one of them plainly disagrees. */
const struct point *maybe_slowed_point(const Curve *curve);

/* The point whose slowdown is most surely above 5%; NULL when none is. */
const struct point *surely_slowed_point(const Curve *curve);

/* Sets the verdict and the knee, from the points and the doubts. */
void reach_verdict(Assessment *assessment);
