/* Pressure from real programs: each runs on the pirates' CPUs in its turn, and is stopped for the
 * rest. The pirates sleep meanwhile, and wake only to gather evidence. */
#pragma once

#include "pirate/pressure/cache/pool.h"
#include "pirate/pressure/pressure.h"
#include "target/process/side_command.h"

/* The pool must outlive it. */
Pressure *neighbours_new(Pool *pool);

/* Takes over the command, which is the next level. */
void neighbours_add(Pressure *pressure, SideCommand *side_command);
