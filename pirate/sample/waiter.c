#include "pirate/sample/waiter.h"

static const uint64_t GRACE_NS = 5000000000, POLL_NS = 5000000;

static int take_signal(const struct waiter *waiter, uint64_t deadline_ns, bool overflows)
{
    struct arrival arrival = signals_wait(waiter->signals, deadline_ns, overflows);
    if (signal_asks_to_end(arrival.signal) && waiter->target->launched)
        tree_signal_outside(waiter->target->tree, arrival.signal,
                            arrival.from_terminal ? getpgrp() : 0);
    if (arrival.signal == SIGCHLD || !waiter->target->launched)
        target_poll(waiter->target);
    return arrival.signal;
}

struct outcome waiter_outcome(const struct waiter *waiter)
{
    if (!waiter->client || waiter->target->outcome.ended)
        return waiter->target->outcome;
    int status = side_command_status(waiter->client);
    return (struct outcome){status >= 0, status};
}

/* A launched command decides for itself what an interrupt means. */
static bool is_called_off(const struct waiter *waiter)
{
    return waiter->signals->interrupted && (!waiter->target->launched || waiter->client);
}

/* Whether there is still something to measure, time to do it and a place to put it. */
static bool waiter_goes_on(const struct waiter *waiter)
{
    return !waiter_outcome(waiter).ended && !waiter->recording->write_error &&
           !is_called_off(waiter) && monotonic_ns() < waiter->deadline_ns;
}

static bool wait_for(const struct waiter *waiter, uint64_t ns, bool overflow)
{
    uint64_t until_ns = MIN(monotonic_ns() + ns, waiter->deadline_ns);
    int signal = SIGCHLD;
    while (signal && signal != SIGIO && waiter_goes_on(waiter))
        signal = take_signal(waiter, until_ns, overflow);
    return waiter_goes_on(waiter);
}

bool waiter_sleep(const struct waiter *waiter, uint64_t ns)
{
    return wait_for(waiter, ns, false);
}

bool waiter_next_overflow(const struct waiter *waiter, uint64_t most_ns)
{
    /* One that is already pending is from before. */
    return wait_for(waiter, 0, true) && wait_for(waiter, most_ns, true);
}

bool waiter_until_ended(const struct waiter *waiter, uint64_t deadline_ns)
{
    /* The restorer knows only the processes that we have seen. */
    const uint64_t LOOK_NS = 250000000;
    while (!target_poll(waiter->target) && !waiter_outcome(waiter).ended &&
           !is_called_off(waiter) && monotonic_ns() < deadline_ns)
        if (!take_signal(waiter, MIN(deadline_ns, monotonic_ns() + LOOK_NS), false))
            target_update(waiter->target);
    return waiter_outcome(waiter).ended;
}

bool waiter_until_empty(const struct waiter *waiter)
{
    /* A process closes its files before it ends, so the reader of its pipe may end first. */
    const uint64_t ENDING_NS = 100000000;
    uint64_t patience_ns = monotonic_ns() + ENDING_NS;
    while (tree_signal(waiter->target->tree, 0) > 0) {
        if (monotonic_ns() >= patience_ns)
            return false;
        take_signal(waiter, monotonic_ns() + POLL_NS, false);
    }
    return true;
}

void waiter_end_tree(const struct waiter *waiter, int signal)
{
    Tree *tree = waiter->target->tree;
    uint64_t patience_ns = monotonic_ns() + GRACE_NS;
    tree_signal(tree, signal);
    tree_signal(tree, SIGCONT);
    while (tree_signal(tree, monotonic_ns() < patience_ns ? 0 : SIGKILL) > 0)
        take_signal(waiter, monotonic_ns() + POLL_NS, false);
    target_poll(waiter->target);
}
