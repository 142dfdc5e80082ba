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
    Ledger *ledger;
};

static void guard(int lifeline, Ledger *ledger)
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
    ledger_clean_up(ledger);
    _exit(0);
}

Guardian *guardian_start(GError **error)
{
    int ends[2];
    Ledger *ledger = ledger_new(error);
    if (!ledger)
        return NULL;
    bool piped = pipe2(ends, O_CLOEXEC) == 0;
    pid_t pid = piped ? fork() : -1;
    if (pid == 0) {
        close(ends[1]);
        guard(ends[0], ledger);
    }
    if (pid < 0)
        system_error(error, "cannot start the guardian process");
    if (piped)
        close(ends[0]);
    Guardian *guardian = g_new(Guardian, 1);
    *guardian = (Guardian){pid, piped ? ends[1] : -1, ledger};
    if (pid > 0)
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
    ledger_free(guardian->ledger);
    g_free(guardian);
}

Ledger *guardian_ledger(const Guardian *guardian)
{
    return guardian->ledger;
}
