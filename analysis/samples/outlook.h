/* A first look at a running job, cheap enough to be taken after every sweep. */
#pragma once

#include "analysis/samples/tally.h"

/* The mean relative step in its work from one sample to the next. */
double outlook_roughness(const Tally *tally, enum work work);

/* The largest size that the pirates hold, if the job seems hardly slowed there; else the baseline.
 */
struct condition outlook_flat_at(const Tally *tally, enum work work);
