#include "pirate/record/watch.h"

static const uint64_t GRACE_NS = 5000000000, POLL_NS = 5000000;

static int take_signal(const struct watch *watch, uint64_t deadline_ns, bool overflows)
{
    struct arrival arrival = signals_wait(&watch->job->rig->signals, deadline_ns, overflows);
    if (signal_asks_to_end(arrival.signal) && watch->target->launched)
        tree_signal_outside(watch->target->tree, arrival.signal,
                            arrival.from_terminal ? getpgrp() : 0);
    if (arrival.signal == SIGCHLD || !watch->target->launched)
        target_poll(watch->target);
    return arrival.signal;
}

/* Whether there is still something to measure, time to do it and a place to put it. */
static bool watch_goes_on(const struct watch *watch)
{
    const Job *job = watch->job;
    /* A launched target decides for itself what an interrupt means. */
    return !watch->target->outcome.ended && !job->stopped && !job->recording->write_error &&
           (watch->target->launched || !job->rig->signals.interrupted) &&
           monotonic_ns() < watch->deadline_ns;
}

static bool wait_for(const struct watch *watch, uint64_t ns, bool overflow)
{
    uint64_t until_ns = MIN(monotonic_ns() + ns, watch->deadline_ns);
    int signal = SIGCHLD;
    while (signal && signal != SIGIO && watch_goes_on(watch))
        signal = take_signal(watch, until_ns, overflow);
    return watch_goes_on(watch);
}

bool watch_sleep(const struct watch *watch, uint64_t ns)
{
    return wait_for(watch, ns, false);
}

bool watch_next_overflow(const struct watch *watch, uint64_t most_ns)
{
    /* One that is already pending is from before. */
    return wait_for(watch, 0, true) && wait_for(watch, most_ns, true);
}

bool watch_until_ended(const struct watch *watch, uint64_t deadline_ns)
{
    /* The guardian knows only the processes that we have seen. */
    const uint64_t LOOK_NS = 250000000;
    while (!target_poll(watch->target) && monotonic_ns() < deadline_ns)
        if (!take_signal(watch, MIN(deadline_ns, monotonic_ns() + LOOK_NS), false))
            target_update(watch->target);
    return watch->target->outcome.ended;
}

void watch_end_tree(const struct watch *watch, int signal)
{
    Tree *tree = watch->target->tree;
    uint64_t patience_ns = monotonic_ns() + GRACE_NS;
    tree_signal(tree, signal);
    tree_signal(tree, SIGCONT);
    while (tree_signal(tree, monotonic_ns() < patience_ns ? 0 : SIGKILL) > 0)
        take_signal(watch, monotonic_ns() + POLL_NS, false);
    target_poll(watch->target);
}
