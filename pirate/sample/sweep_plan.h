/* Which conditions the next sweep visits, by what the sweeps so far have shown. Pure functions. */
#pragma once

#include "analysis/samples/tally.h"
#include "pirate/machine/topology.h"
#include "pirate/pressure/pressure.h"

/* Sizes that matter less take turns, a few in each sweep, so that each still covers the whole job.
 * They are those above what the pirates hold and, unless `only` is the baseline, all but that. */
struct conditions plan_sweep(const struct conditions *all, const Tally *tally,
                             struct condition only, uint32_t number);

/* Where the pirates hold too few of the sizes beside this target, adds smaller ones. */
void add_smaller_sizes(struct conditions *all, const Tally *tally, const struct geometry *cache);

/* Halves steps of several ways, so that whole runs can come near the most that is held. */
void add_sizes_between(struct conditions *all, const struct geometry *cache);
