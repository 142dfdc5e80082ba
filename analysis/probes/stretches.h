/* What the target held over the course of the job: in a few stretches of equal length, and in the
 * samples in which it worked in the most memory. */
#pragma once

#include "analysis/probes/occupancy.h"

enum { STRETCHES = 16, BUSIEST_SAMPLES = 32 };

struct stretches {
    unsigned halvings; /* each stretch has 2 to this power of the sweeps, of every run */
    struct occupancy_sums at[STRETCHES]; /* at the baseline */
    struct occupancy_sums all;           /* at any size */
    struct occupancy_sums busiest[BUSIEST_SAMPLES];
    double samples;
};

/* One sample's sums, with some or none of the cache taken. */
void stretches_add(struct stretches *stretches, const struct occupancy_sums *sample, uint32_t sweep,
                   bool at_baseline);

/* What it held in a phase in which it plainly held more than in the rest; NAN without one. */
struct occupancy hungriest_phase(const struct stretches *stretches,
                                 const struct occupancy_controls *controls);

/* Likewise, for a phase so short that only single samples show it. They may have been squeezed. */
struct occupancy hungriest_burst(const struct stretches *stretches,
                                 const struct occupancy_controls *controls);

/* The share of the samples in which it reused over so many bytes, and several times what it usually
 * does. It is 1 where they are too many to count. */
double share_of_bursts(const struct stretches *stretches, double least_bytes);
