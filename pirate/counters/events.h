/* Events: what to count, by name or by default, on a given CPU. */
#pragma once

#include "pirate/machine/topology.h"

#include <linux/perf_event.h>

struct event {
    const char *name; /* static or interned, as is the meaning */
    const char *meaning;
    Role role;
    bool is_work;
    bool optional; /* a default, which is dropped if this machine cannot count it */
    struct perf_event_attr attr;
};

/* What an event needs to know of the CPU that it will count on. */
struct pmu {
    struct cpu_identity cpu;
    uint32_t type; /* of its own PMU where the machine has several kinds of core; else 0 */
    bool counts_kernel;
};

/* `root` is "" but in tests. */
uint32_t hybrid_pmu_type(const char *root, int cpu);

struct event event_of(const struct pmu *pmu, const char *name, Role role, uint32_t type,
                      uint64_t config);

/* A libpfm4 name, or raw:0x... */
bool event_parse(const struct pmu *pmu, const char *name, struct event *event, GError **error);

enum { MOST_LLC_EVENTS = 3 };

/* The events that mean accesses to the last-level cache and misses in it. Returns how many. */
size_t llc_events(const struct pmu *pmu, struct event events[MOST_LLC_EVENTS]);

bool events_count_the_same(const struct event *a, const struct event *b);
bool event_is_hardware(const struct event *event);

int event_open(const struct perf_event_attr *attr, pid_t thread, int cpu, int leader);

/* Why perf_event_open gave this errno, and the least change that cures it. To be freed. */
char *explain_perf_error(int cause);
