/* The clock test: a thread on each of the target's CPUs takes a share of it, in thin slices. */
#pragma once

#include "base/cpus.h"
#include "pirate/pressure/pressure.h"

Pressure *cpu_takers_start(const cpu_set_t *cpus, GError **error);
