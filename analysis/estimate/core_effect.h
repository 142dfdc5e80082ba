/* How far cost follows the speed of the target's core, which other tenants move. */
#pragma once

#include "analysis/samples/blocks.h"

/* A straight line of log cost per unit against log_core_ticks, fitted within each condition. */
struct core_effect {
    double slope; /* 0 unless cost surely follows the core */
    double slope_error;
    double squares; /* of the departures of log_core_ticks that it was fitted to */
};

/* Where all blocks do the same work, the differences between them tell the slope too. */
struct core_effect fit_core_effect(const struct blocks *blocks, bool same_work);
