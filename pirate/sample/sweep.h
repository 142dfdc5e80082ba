/* The two ways to measure a run: visits that change the size, or one size throughout. */
#pragma once

#include "pirate/machine/host.h"
#include "pirate/sample/sampler.h"
#include "pirate/sample/waiter.h"

struct measurement {
    struct waiter waiter;
    Sampler *sampler;
    struct energy_meter *energy;
};

/* Sweeps for as long as the watch goes on. */
void sweep_sizes(const struct measurement *measurement);

/* Holds one size, and gathers evidence, from a sampler_begin that the caller has made until the
 * watch stops. Then it ends the window. */
void hold_size(const struct measurement *measurement, uint32_t bytes);

/* Asks the scheduler to let this thread in as soon as it wakes, or stops asking. */
void wake_promptly(bool promptly);
