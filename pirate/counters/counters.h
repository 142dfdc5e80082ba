/* Counter groups on a set of threads. One group counts at a time. */
#pragma once

#include "pirate/counters/events.h"

struct event_set {
    size_t count, groups; /* with no groups, the one event is read from the CPU clock */
    struct event events[MAX_COUNTERS];
    uint64_t members[MAX_COUNTERS]; /* of each group, a bit an event; the lowest leads */
};

struct counting {
    bool inherit;          /* threads and children that start later are counted too */
    bool from_exec;        /* counting begins at exec, not at once */
    size_t turn;           /* which group counts first, going round */
    uint64_t signal_every; /* SIGIO to this process after so many of the leader's events, or 0 */
};

/* Summed over the threads. */
struct counter_reading {
    uint64_t counted; /* a bit an event */
    uint64_t enabled_ns, running_ns;
    uint64_t values[MAX_COUNTERS];
};

typedef struct counters Counters;

/* The set must outlive them. A thread that has gone is passed over. NULL leaves errno set. */
Counters *counters_open(const struct event_set *set, const pid_t *threads, size_t thread_count,
                        struct counting counting);

/* They go on from their sums so far, on these threads alone: any other that inherited them loses
 * them. Where that fails, nothing more is counted. */
void counters_reopen(Counters *counters, const pid_t *threads, size_t thread_count);

void counters_close(Counters *counters);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Counters, counters_close)

/* Gives the turn to the next group, if there are several. */
void counters_rotate(Counters *counters);

/* cpu_ns stands in where the set has no groups. */
void counters_read(Counters *counters, uint64_t cpu_ns, struct counter_reading *reading);

/* Fills a sample's counters, scaled where the group ran for only part of the time. */
void counters_subtract(const struct counter_reading *before, const struct counter_reading *after,
                       PerfCtrSample *sample);
