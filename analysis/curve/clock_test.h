/* Whether work is real, or is tied to the clock and so costs the same whatever the cache does. */
#pragma once

#include "analysis/curve/point.h"

enum clock_finding { CLOCK_UNTESTED, CLOCK_UNSURE, CLOCK_PASSED, CLOCK_TIED };

/* From the point at which part of the target's CPU was taken; NULL where there is none. */
enum clock_finding judge_clock_test(const struct point *point, enum work work);

const char *clock_finding_name(enum clock_finding finding);
