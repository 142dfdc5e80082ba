/* A curve's slowdowns by its source of work, and what else can raise their lower ends. */
#pragma once

#include "analysis/curve/curve.h"

void curve_estimate_slowdowns(Curve *curve);

/* The largest sizes take nearly the same, and which of them is trusted changes as the pirates' hold
 * does. So where the hardest point leaves the verdict open, they count as one. Returns whether that
 * raised its lower end; the points are then out of date. */
bool curve_pool_largest_sizes(Curve *curve);
