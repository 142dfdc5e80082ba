/* Slowdown with no measure of work. A program at half speed takes twice as long to touch the same
 * memory, so its footprint is stretched in time. */
#pragma once

#include "analysis/estimate/estimate.h"
#include "analysis/samples/tally.h"

/* Why pace tells nothing of these visits; FINDING_NONE where it does. */
enum finding_kind pace_obstacle(const Tally *tally);

/* Turns an estimate of how much less it touched or changed into one of how much longer it took. */
void stretch_to_pace(const Tally *tally, enum work kind, struct estimate *estimate);

/* Time in the kernel touches little that is probed, so a slowdown there could hide. */
bool pace_misses_the_kernel(const struct series *series);

/* The most that losing so much cache can slow it: if each added miss cost twice the latency of
 * memory, and its time in the kernel doubled. A short phase has too little weight in the mean of
 * misses, so `odd_cost` is added; where that is NAN, any visit with no probes may be one. NAN where
 * misses are not known. */
double most_slowdown_by_misses(const Tally *tally, const struct condition_tally *pressed,
                               bool baseline_settled, double odd_cost);
