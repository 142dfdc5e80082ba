/* The slowdown at a usual moment of the job, from adjacent visits. Warming up, collecting garbage
 * and a host's changes of speed all widen the interval of the whole job, and hardly move this. */
#pragma once

#include "analysis/estimate/estimate.h"
#include "analysis/samples/series.h"

/* Where an interval spans a noticeable slowdown, raises it and its lower end to the usual ones.
 * Nothing is lowered, since a rare phase may cost far more than is usual. */
void narrow_by_usual_slowdowns(const struct series *series, enum work kind,
                               struct estimate *estimate);
