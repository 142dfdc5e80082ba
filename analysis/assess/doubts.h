/* A flat curve is also what a failed measurement looks like. These say what may have flattened it.
 */
#pragma once

#include "analysis/curve/curve.h"

/* NULL, or what may hide a slowdown and what would show it. */
const char *blind_spot(const Curve *curve);

/* NULL, or why a gate must not pass the curve as it stands: its slowdowns may be too low. */
const char *why_understated(const Curve *curve);

/* What may hide one in bytes that were taken for work unasked; whole runs are the cure. */
const char *doubt_about_io(const Curve *curve);

/* Whether the CPUs could have been under different caches without a check noticing. */
bool sharing_is_unproven(const PerfHeader *header);

bool seen_unsettled(const Curve *curve);
