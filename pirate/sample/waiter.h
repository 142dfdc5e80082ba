/* Waiting beside a target: passing signals on, and noticing when to stop. */
#pragma once

#include "base/signals.h"
#include "pirate/recording/recording.h"
#include "target/process/side_command.h"
#include "target/process/target.h"

struct waiter {
    struct signals *signals;
    const Recording *recording;
    Target *target;
    uint64_t deadline_ns; /* of --duration; UINT64_MAX for none */
    SideCommand *client;  /* of a service, whose run it is; else NULL */
};

/* How the run stands: by the client where there is one, unless the target has ended. */
struct outcome waiter_outcome(const struct waiter *waiter);

/* These return whether there is still something to measure, time to do it and a place for it. */
bool waiter_sleep(const struct waiter *waiter, uint64_t ns);
bool waiter_next_overflow(const struct waiter *waiter, uint64_t most_ns);

/* Waits for a launched target, or a client, to end, until the monotonic deadline at most. */
bool waiter_until_ended(const struct waiter *waiter, uint64_t deadline_ns);

/* Gives what is left of a launched target's tree a moment to end. Returns whether it has. */
bool waiter_until_empty(const struct waiter *waiter);

/* Asks a launched target's tree to end with the signal, then after a grace kills what is left. */
void waiter_end_tree(const struct waiter *waiter, int signal);
