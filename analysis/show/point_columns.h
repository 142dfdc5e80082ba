/* A point's columns, for the JSON report and the curve dataset. */
#pragma once

#include "analysis/curve/curve.h"
#include "analysis/show/value.h"

enum { POINT_COLUMN_COUNT = 20 };

extern const struct column POINT_COLUMNS[POINT_COLUMN_COUNT];

void point_values(const struct point *point, struct value *values);
