/* Which of a recording's counters plays which role. */
#pragma once

#include "proto/stream.h"

enum { ROLE_COUNT = ROLE__LLC_PREFETCH_MISSES + 1 };

/* Indexes into a sample's counters; -1 for one that the recording lacks. */
struct counter_roles {
    int target[ROLE_COUNT], pirate[ROLE_COUNT];
    int work_event;
};

struct counter_roles counter_roles(const PerfHeader *header);

/* The index of the target's counter of that name, in any case; -1 when there is none. */
int counter_named(const PerfHeader *header, const char *name);

/* "page faults" for PERF_COUNT_SW_PAGE_FAULTS; a name that the user chose stays. To be freed. */
char *counter_in_words(const char *name);

/* The role of an event that carries no role of its own, by the names that libpfm4 gives it. */
Role role_of_event(const char *name);
