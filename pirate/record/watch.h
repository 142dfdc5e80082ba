/* Waiting beside a target: passing signals on, and noticing when to stop. */
#pragma once

#include "pirate/record/job.h"
#include "target/target.h"

struct watch {
    Job *job;
    Target *target;
    uint64_t deadline_ns; /* of --duration; UINT64_MAX for none */
};

/* These return whether there is still something to measure, time to do it and a place for it. */
bool watch_sleep(const struct watch *watch, uint64_t ns);
bool watch_next_overflow(const struct watch *watch, uint64_t most_ns);

/* Waits for a launched target to end, until the monotonic deadline at most. */
bool watch_until_ended(const struct watch *watch, uint64_t deadline_ns);

/* Asks a launched target's tree to end with the signal, then after a grace kills what is left. */
void watch_end_tree(const struct watch *watch, int signal);
