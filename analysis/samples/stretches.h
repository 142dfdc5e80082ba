/* What the target held over the course of the job, in a few stretches of equal length. */
#pragma once

#include "analysis/samples/occupancy.h"

enum { STRETCHES = 16 };

struct stretches {
    size_t samples;
    unsigned halvings; /* each stretch has 2 to this power of the samples */
    struct occupancy_sums at[STRETCHES];
};

void stretches_add(struct stretches *stretches, const PerfCtrDump *frame);

/* What it held in a phase in which it plainly held more than in the rest; NAN without one. */
struct occupancy hungriest_phase(const struct stretches *stretches,
                                 const struct occupancy_controls *controls);
