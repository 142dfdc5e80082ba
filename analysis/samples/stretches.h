/* What the target held over the course of the job, in a few stretches of equal length. */
#pragma once

#include "analysis/samples/occupancy.h"

enum { STRETCHES = 16 };

struct stretches {
    unsigned halvings; /* each stretch has 2 to this power of the sweeps, of every run */
    struct occupancy_sums at[STRETCHES];
};

void stretches_add(struct stretches *stretches, const PerfCtrDump *frame, uint32_t sweep);

/* What it held in a phase in which it plainly held more than in the rest; NAN without one. */
struct occupancy hungriest_phase(const struct stretches *stretches,
                                 const struct occupancy_controls *controls);
