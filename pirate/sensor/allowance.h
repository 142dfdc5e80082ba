/* Keeps some cost to a share of the time. Each cost is paid off at that rate, and the next is due
 * when all are. */
#pragma once

#include "base/clock.h"

#include <glib.h>

struct allowance {
    uint64_t burst_ns; /* of time that may be saved up */
    uint64_t due_ns;
};

static inline void allowance_spend(struct allowance *allowance, double cost_ns, double share)
{
    allowance->due_ns = MAX(allowance->due_ns, excess(monotonic_ns(), allowance->burst_ns)) +
                        (uint64_t)(cost_ns / share);
}
