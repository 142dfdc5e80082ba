/* Signals are never handled: they are blocked, and taken when the recorder waits. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

struct signals {
    sigset_t original; /* the mask that children get */
    sigset_t awaited;
    int interrupted; /* the last signal that asked us to end, or 0 */
};

/* Before any thread starts. */
void signals_block(struct signals *signals);

/* Drops those that were meant for the recording, and lets the rest act as usual. */
void signals_restore(const struct signals *signals);

struct arrival {
    int signal;         /* 0 at the deadline */
    bool from_terminal; /* then our whole process group has had it */
};

/* Until the monotonic deadline at most. SIGIO is taken only if asked for. */
struct arrival signals_wait(struct signals *signals, uint64_t deadline_ns, bool overflows);

/* Takes what is pending, and says whether we were ever asked to end. */
bool signals_interrupted(struct signals *signals);

bool signal_asks_to_end(int signal);

/* Whether such a signal is waiting to be taken. */
bool ending_signal_is_pending(void);

/* Keeps such signals waiting, unless they are ignored. Returns the mask to go back to. */
sigset_t hold_ending_signals(void);
