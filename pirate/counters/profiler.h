/* Samples the target's instruction pointer by its CPU time. */
#pragma once

#include "base/cpus.h"

/* Not a round number, so that it does not keep step with the target's own timers. */
enum { PROFILE_HZ = 1999 };

struct profile_event {
    enum { PROFILE_USER, PROFILE_KERNEL, PROFILE_NEW_MAPPING } kind;
    pid_t pid;
    uint64_t address;
};

typedef struct profiler Profiler;

Profiler *profiler_open(const pid_t *threads, size_t thread_count, const cpu_set_t *cpus,
                        bool with_kernel, GError **error);
void profiler_close(Profiler *profiler);

/* False when nothing more has happened. */
bool profiler_next(Profiler *profiler, struct profile_event *event);
