#include "target/process/guardian.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

struct guardian {
    pid_t pid;
    int lifeline; /* the kernel closes it however the recorder ends */
    size_t count;
    Ledger *ledgers[];
};

static void guard(int lifeline, const Guardian *guardian)
{
    /* Out of reach of the terminal, and of a signal to the recorder's process group. */
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setsid();
    prctl(PR_SET_NAME, "cpu-guardian");
    char byte;
    while (read(lifeline, &byte, 1) < 0 && errno == EINTR)
        continue;
    for (size_t i = 0; i < guardian->count; i++)
        ledger_clean_up(guardian->ledgers[i]);
    _exit(0);
}

static bool fork_guard(Guardian *guardian, GError **error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return system_error(error, "cannot start the guardian process");
    guardian->lifeline = ends[1];
    guardian->pid = fork();
    if (guardian->pid == 0) {
        close(ends[1]);
        guard(ends[0], guardian);
    }
    bool forked = guardian->pid > 0 || system_error(error, "cannot start the guardian process");
    close(ends[0]);
    return forked;
}

Guardian *guardian_start(size_t ledgers, GError **error)
{
    Guardian *guardian = g_malloc0(sizeof *guardian + ledgers * sizeof(Ledger *));
    guardian->lifeline = -1;
    while (guardian->count < ledgers && (guardian->ledgers[guardian->count] = ledger_new(error)))
        guardian->count++;
    if (guardian->count == ledgers && fork_guard(guardian, error))
        return guardian;
    guardian_stop(guardian);
    return NULL;
}

void guardian_stop(Guardian *guardian)
{
    if (!guardian)
        return;
    if (guardian->lifeline >= 0)
        close(guardian->lifeline);
    if (guardian->pid > 0)
        waitpid(guardian->pid, NULL, 0);
    for (size_t i = 0; i < guardian->count; i++)
        ledger_free(guardian->ledgers[i]);
    g_free(guardian);
}

Ledger *guardian_spare_ledger(const Guardian *guardian)
{
    size_t spare = 0;
    while (spare < guardian->count && ledger_is_open(guardian->ledgers[spare]))
        spare++;
    g_assert(spare < guardian->count);
    return guardian->ledgers[spare];
}
