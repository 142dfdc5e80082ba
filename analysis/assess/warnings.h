#pragma once

#include "analysis/curve/curve.h"

/* The doubts about a curve that has its verdict: an array of struct warning. */
GArray *find_warnings(const Curve *curve);
