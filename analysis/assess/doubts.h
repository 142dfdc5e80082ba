/* A flat curve is also what a failed measurement looks like. These say what may have flattened it.
 */
#pragma once

#include "analysis/assess/findings.h"

/* An array of struct doubt, the gravest first. A curve that shows a slowdown needs no proof that it
 * could show one. */
GArray *find_doubts(const Curve *curve, bool shows_slowdown);
