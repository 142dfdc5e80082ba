#pragma once

#include "analysis/curve/curve.h"

/* Why the curve has no slowdown to go by, and what to do, as a clause to be freed; NULL when it has
 * one. */
char *find_obstacle(const Curve *curve);
