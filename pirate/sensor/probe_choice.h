/* What --probe can be. */
#pragma once

#include <stdbool.h>

enum probe { PROBE_AUTO, PROBE_INSIDE, PROBE_OUTSIDE, PROBE_OFF };

/* Entering a running service is its owner's choice. */
static inline bool probes_inside(enum probe probe, bool is_attached)
{
    return probe == PROBE_INSIDE || (probe == PROBE_AUTO && !is_attached);
}
