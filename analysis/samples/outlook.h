/* A first look at a running job, cheap enough to be taken after every sweep. */
#pragma once

#include "analysis/samples/tally.h"

/* The mean relative step in its work from one sample to the next. */
double outlook_roughness(const Tally *tally, enum work work);

/* A size of which this share is held may yet turn out to be trusted. */
#define NEARLY_HELD 0.85

/* What the pirates held of a size; NAN before so many good visits, or where they cannot tell. */
double outlook_held_bytes(const Tally *tally, struct condition size, uint64_t fewest_visits);

/* The largest size of which the pirates hold that share, or may where they cannot tell; the
 * baseline for none. */
struct condition outlook_largest_held(const Tally *tally, double share);

/* Whether the job seems slowed at a size that has been visited, beyond what noise explains. */
bool outlook_is_slowed(const Tally *tally, enum work work, struct condition size);
