/* Pressure on memory bandwidth: the pirates' threads read memory at a paced rate, and leave the
 * cache alone. */
#pragma once

#include "pirate/pressure/cache/pool.h"
#include "pirate/pressure/pressure.h"

/* What start-up found. */
struct bandit_reach {
    const char *loop;
    double gb_per_s; /* of all of them together */
};

/* Chooses the fastest loop on this CPU. The pool must outlive it. */
Pressure *bandits_start(Pool *pool, size_t line_bytes, struct bandit_reach *reach, GError **error);

/* Appends the rates that a sweep visits, rising to the top. */
void add_bandit_conditions(struct conditions *conditions);
