/* Pressure on the cache: a pool of pirates, their counters, and the evidence of what they held. */
#pragma once

#include "pirate/counters/counters.h"
#include "pirate/pressure/cache/pool.h"
#include "pirate/pressure/pressure.h"

/* Takes over the pool, even when it fails. The events must outlive it. */
Pressure *cache_pressure_start(Pool *pool, const struct event_set *events, GError **error);

/* From now on, the target's CPUs after its first are checked too, for the cache that they are
 * under. */
void cache_pressure_check_cpus(Pressure *pressure, const cpu_set_t *target);

/* The first pirate's counts, alone in the cache at a size that it surely holds. */
void cache_pressure_take_reference(Pressure *pressure, uint64_t bytes, PerfCtrSample *reference);
