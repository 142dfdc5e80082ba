/* The two ways to measure a run: visits that change the condition, or one condition throughout. */
#pragma once

#include "analysis/requests/options.h"
#include "pirate/machine/topology.h"
#include "pirate/sample/sampler.h"
#include "pirate/sample/sampling.h"
#include "pirate/sample/waiter.h"

struct measurement {
    struct waiter waiter;
    Sampler *sampler;
    const struct pressures *pressures;
    Recording *recording;

    /* Called after each sweep, and as often while one condition is held. False ends a sweeping. */
    bool (*goes_on)(void *context);
    void *context;
};

/* It lasts from run to run. */
struct schedule {
    struct conditions *conditions;
    const struct sampling *sampling;
    GRand *random;
    uint64_t settle_ns;
    const struct log_options *logs;
    double p99_ns; /* of the requests that were logged last */
    uint32_t sweeps_with_work, sweeps;
    /* NULL where each size is to be visited in every sweep, and none added. */
    const struct geometry *fitted_to;
    struct condition deciding; /* the size on which an open verdict rests; else the baseline */
};

/* Sweeps for as long as there is something to measure. */
bool sweep_conditions(const struct measurement *measurement, struct schedule *schedule,
                      GError **error);

/* Holds one condition, and gathers evidence, from a sampler_begin that the caller has made until
 * there is nothing more to measure. Then it ends the window. Returns for how long the pressure was
 * out of reach. */
uint64_t hold_condition(const struct measurement *measurement, struct condition condition);
