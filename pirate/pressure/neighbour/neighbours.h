/* Pressure from real programs: each runs on the pirates' CPUs in its turn, and is stopped for the
 * rest. The pirates sleep meanwhile, and wake only to gather evidence. */
#pragma once

#include "pirate/pressure/cache/crew.h"
#include "pirate/pressure/pressure.h"
#include "target/process/companion.h"

/* The crew must outlive it. */
Pressure *neighbours_new(Crew *crew);

/* Takes over the companion, which is the next level. */
void neighbours_add(Pressure *pressure, Companion *companion);
