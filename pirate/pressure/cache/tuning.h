/* Finds, at start-up, how much the pirates can hold. */
#pragma once

#include "pirate/pressure/cache/pool.h"

/* Where the search begins. */
uint64_t first_trial_bytes(const struct placement *placement, uint64_t largest_bytes);

/* The most that the pool holds, up to largest_bytes; 0 where loads cannot be timed. */
uint64_t measure_capacity(Pool *pool, const struct placement *placement, uint64_t largest_bytes);

/* Lets the pirates fill so many bytes. */
void wait_until_filled(uint64_t bytes);
