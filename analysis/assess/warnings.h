#pragma once

#include "analysis/curve/curve.h"

/* Adds what else a reader of the curve should know: of the file, the pirates, the work, the host.
 */
void find_warnings(const Curve *curve, Findings *findings);
