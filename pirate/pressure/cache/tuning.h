/* Finds, at start-up, the kernel that holds the most on this CPU, and how much that is. */
#pragma once

#include "pirate/pressure/cache/crew.h"

/* Where the search begins. */
uint64_t first_trial_bytes(const struct placement *placement, uint64_t largest_bytes);

/* The kernel that the others have to beat on this CPU. */
enum kernel_id first_kernel(struct cpu_identity cpu);

/* Leaves the crew on the best kernel. Where loads cannot be timed, that is one whose CPI shows
 * its misses. Returns what measure_capacity would. */
uint64_t choose_kernel(Crew *crew, const struct placement *placement, uint64_t largest_bytes,
                       enum kernel_id first);

/* The most that the crew holds, up to largest_bytes; 0 where loads cannot be timed. */
uint64_t measure_capacity(Crew *crew, const struct placement *placement, uint64_t largest_bytes);

/* Lets the pirates fill so many bytes. */
void wait_until_filled(uint64_t bytes);
