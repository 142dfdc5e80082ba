#pragma once

#include "analysis/curve/curve.h"
#include "analysis/show/table.h"

/* A row for each point of one kind, after the baseline's. NULL when the curve has none of it. */
Table *points_table(const Curve *curve, enum pressure_kind kind, bool with_bars);

/* A row for each point of any kind. NULL without a log of requests. */
Table *response_table(const Curve *curve);
