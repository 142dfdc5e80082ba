#pragma once

#include "analysis/curve/curve.h"

/* Adds why the curve has no slowdown to go by, if it has none. */
void find_obstacle(const Curve *curve, Findings *findings);

/* Takes a finding that advises whole runs, and gives a service advice that it can follow. */
Finding *ask_for_other_work(const Curve *curve, Finding *finding);
