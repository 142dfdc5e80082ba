#pragma once

#include "analysis/curve/curve.h"

/* Adds why the curve has no slowdown to go by, if it has none. */
void find_obstacle(const Curve *curve, Findings *findings);
