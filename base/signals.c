#include "base/signals.h"

#include "base/clock.h"

#include <errno.h>
#include <glib.h>
#include <pthread.h>

static const int ENDING[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

/* With these blocked, a closed pipe and a file size limit are plain errors from write. */
static const int SILENCED[] = {SIGPIPE, SIGXFSZ, SIGIO};

bool signal_asks_to_end(int signal)
{
    return signal != 0 && signal != SIGCHLD && signal != SIGIO;
}

bool ending_signal_is_pending(void)
{
    sigset_t pending;
    bool found = false;
    sigpending(&pending);
    for (size_t i = 0; i < G_N_ELEMENTS(ENDING); i++)
        found |= sigismember(&pending, ENDING[i]) == 1;
    return found;
}

static sigset_t heeded_ending_signals(void)
{
    sigset_t heeded;
    sigemptyset(&heeded);
    for (size_t i = 0; i < G_N_ELEMENTS(ENDING); i++) {
        struct sigaction action;
        sigaction(ENDING[i], NULL, &action);
        if (action.sa_handler != SIG_IGN) /* as under nohup */
            sigaddset(&heeded, ENDING[i]);
    }
    return heeded;
}

sigset_t hold_ending_signals(void)
{
    sigset_t heeded = heeded_ending_signals(), earlier;
    pthread_sigmask(SIG_BLOCK, &heeded, &earlier);
    return earlier;
}

void signals_block(struct signals *signals)
{
    *signals = (struct signals){0};
    signal(SIGCHLD, SIG_DFL);
    signals->awaited = heeded_ending_signals();
    sigaddset(&signals->awaited, SIGCHLD);
    sigset_t blocked = signals->awaited;
    for (size_t i = 0; i < G_N_ELEMENTS(SILENCED); i++)
        sigaddset(&blocked, SILENCED[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &signals->original);
}

void signals_restore(const struct signals *signals)
{
    while (sigtimedwait(&signals->awaited, NULL, &(struct timespec){0}) > 0)
        continue;
    pthread_sigmask(SIG_UNBLOCK, &signals->awaited, NULL);
}

struct arrival signals_wait(struct signals *signals, uint64_t deadline_ns, bool overflows)
{
    const uint64_t NS_PER_S = 1000000000;
    sigset_t awaited = signals->awaited;
    siginfo_t details;
    int signal;
    if (overflows)
        sigaddset(&awaited, SIGIO);
    do {
        uint64_t now_ns = monotonic_ns(), left_ns = deadline_ns > now_ns ? deadline_ns - now_ns : 0;
        struct timespec left = {(time_t)(left_ns / NS_PER_S), (long)(left_ns % NS_PER_S)};
        signal = sigtimedwait(&awaited, &details, &left);
    } while (signal < 0 && errno == EINTR);
    if (signal < 0)
        return (struct arrival){0};
    if (signal_asks_to_end(signal))
        signals->interrupted = signal;
    /* A hang-up goes to the session's leader alone, which may be us. */
    return (struct arrival){signal, details.si_code == SI_KERNEL && signal != SIGHUP};
}

bool signals_interrupted(struct signals *signals)
{
    while (signals_wait(signals, 0, false).signal)
        continue;
    return signals->interrupted != 0;
}
