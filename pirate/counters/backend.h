/* Finds the best way of counting that this machine allows, and plans the groups. */
#pragma once

#include "pirate/counters/counters.h"

/* Best first. */
enum backend { BACKEND_HARDWARE, BACKEND_SOFTWARE, BACKEND_CLOCK, BACKEND_AUTO };

const char *backend_name(enum backend backend);

struct counter_request {
    enum backend backend;
    GPtrArray *target_events, *pirate_events; /* names */
    const char *work_event;                   /* or NULL */
};

struct counter_plan {
    enum backend backend;
    bool counts_kernel;
    struct event_set target, pirate;
    char *shortfall[BACKEND_CLOCK]; /* why each better back end could not be had, or NULL */
    char *dropped;                  /* why a default event is missing, or NULL */
};

/* Tries each group on the CPU that will use it, and leaves the caller on target_cpu. */
bool plan_counters(const Topology *topology, const struct counter_request *request, int target_cpu,
                   int pirate_cpu, struct counter_plan *plan, GError **error);
void counter_plan_clear(struct counter_plan *plan);

/* Checks only that the names are known, for a dry run. */
bool check_event_names(const struct counter_request *request, GError **error);
