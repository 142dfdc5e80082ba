/* Samples the target's instruction pointer by its CPU time. */
#pragma once

#include "base/cpus.h"
#include "target/process/mappings.h"

/* Not a round number, so that it does not keep step with the target's own timers. */
enum { PROFILE_HZ = 1999 };

struct profile_event {
    enum {
        PROFILE_USER,
        PROFILE_KERNEL,
        PROFILE_NEW_MAPPING, /* of code */
        PROFILE_FORK,
        PROFILE_EXEC,
        PROFILE_EXIT,
        PROFILE_LOST, /* any events may be missing */
    } kind;
    pid_t pid, parent;
    uint64_t time_ns, address;
    struct mapping mapping;
};

typedef struct profiler Profiler;

Profiler *profiler_open(const pid_t *threads, size_t thread_count, const cpu_set_t *cpus,
                        bool with_kernel, GError **error);
void profiler_close(Profiler *profiler);

/* An array of struct profile_event, oldest first: all that happened since the last call. It lasts
 * until the next call, and the names in it as long as the profiler. */
const GArray *profiler_take_events(Profiler *profiler);
