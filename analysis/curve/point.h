#pragma once

#include "analysis/curve/curve.h"

/* The point for one size of the curve's series, once the curve's work has been chosen. */
struct point point_of_size(const Curve *curve, size_t size);
