#pragma once

#include "analysis/assess/findings.h"

/* The point whose slowdown is most surely above 5%; NULL when none is. */
const struct point *surely_slowed_point(const Curve *curve);

/* Sets the verdict, its sentence and the knee, from the points and the doubts. */
void reach_verdict(Assessment *assessment);
