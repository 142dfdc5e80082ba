/* What the user asked a recording to be. */
#pragma once

#include "analysis/requests/options.h"
#include "analysis/samples/work.h"
#include "pirate/counters/backend.h"
#include "pirate/machine/placement.h"
#include "pirate/pressure/cache/kernels.h"
#include "pirate/pressure/cache/latency.h"
#include "pirate/pressure/cache/sizes.h"
#include "pirate/sample/sampling.h"
#include "pirate/sensor/probe_choice.h"

enum { RUNS_UNASKED = 0, RUNS_AUTO = -1 };

enum resource { RESOURCE_CACHE, RESOURCE_BANDWIDTH };

struct settings {
    struct placement_request placement;
    struct size_request sizes;
    bool few_sizes;     /* where none are named: each run is to give a slowdown of its own */
    unsigned pressures; /* a bit for each enum resource; none where none was asked for */
    size_t neighbour_count;
    char *neighbours[MAX_NEIGHBOURS]; /* shell commands */
    const char *neighbour_input;      /* NULL for none */
    struct counter_request counters;
    struct sampling sampling;
    const struct kernel *kernel; /* NULL to choose */
    enum load_timing timing;
    enum probe probe;
    bool no_reference, functions, allocations, coz;

    const char *work_text;
    struct work_request work;

    pid_t pid; /* to attach to, or 0 */
    bool detach;
    const char *client; /* a shell command, or NULL */
    struct log_options logs;
    uint64_t delay_ns, duration_ns;

    long runs; /* in all, or RUNS_UNASKED or RUNS_AUTO */
    unsigned warmups;
    bool ignore_failure, control, budget_given;
    uint64_t budget_ns;
    uint64_t sweeping_budget_ns; /* for runs that need not be whole; 0 for the same */
    const char *setup, *prepare, *cleanup, *input, *log_folder;

    const char *output;
    GPtrArray *labels;  /* KEY=VALUE */
    GPtrArray *options; /* the command line's words before the target's */
    uint64_t seed;
    bool seed_given, quiet;
    bool discard_output; /* of every run, not only of later ones */
};

/* Neighbours alone take the place of the cache sweep. Sizes ask for one. */
static inline bool presses_on(const struct settings *settings, enum resource resource)
{
    bool implied = settings->sizes.kind != SIZES_DEFAULT ||
                   (!settings->pressures && settings->neighbour_count == 0);
    return settings->pressures >> resource & 1 || (resource == RESOURCE_CACHE && implied);
}

/* Whether it is for the tool to say what is taken from the target. */
static inline bool leaves_the_choice(const struct settings *settings)
{
    return settings->sizes.kind == SIZES_DEFAULT && !settings->pressures &&
           settings->neighbour_count == 0;
}
