/* Measures a curve by one source of work, finds what that could miss, and chooses the best. */
#pragma once

#include "analysis/curve/curve.h"

void curve_measure_by(Curve *curve, enum work kind);
void curve_choose_work(Curve *curve);
