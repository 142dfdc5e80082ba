#include "target/process/restorer.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

struct restorer {
    pid_t pid;
    int lifeline; /* the kernel closes it however the recorder ends */
    size_t count;
    UndoLog *undo_logs[];
};

static void guard(int lifeline, const Restorer *restorer)
{
    /* Out of reach of the terminal, and of a signal to the recorder's process group. */
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setsid();
    prctl(PR_SET_NAME, "cpu-restorer");
    char byte;
    while (read(lifeline, &byte, 1) < 0 && errno == EINTR)
        continue;
    for (size_t i = 0; i < restorer->count; i++)
        undo_log_clean_up(restorer->undo_logs[i]);
    _exit(0);
}

static bool fork_guard(Restorer *restorer, GError **error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return system_error(error, "cannot start the restorer process");
    restorer->lifeline = ends[1];
    restorer->pid = fork();
    if (restorer->pid == 0) {
        close(ends[1]);
        guard(ends[0], restorer);
    }
    bool forked = restorer->pid > 0 || system_error(error, "cannot start the restorer process");
    close(ends[0]);
    return forked;
}

Restorer *restorer_start(size_t undo_logs, GError **error)
{
    Restorer *restorer = g_malloc0(sizeof *restorer + undo_logs * sizeof(UndoLog *));
    restorer->lifeline = -1;
    while (restorer->count < undo_logs &&
           (restorer->undo_logs[restorer->count] = undo_log_new(error)))
        restorer->count++;
    if (restorer->count == undo_logs && fork_guard(restorer, error))
        return restorer;
    restorer_stop(restorer);
    return NULL;
}

void restorer_stop(Restorer *restorer)
{
    if (!restorer)
        return;
    if (restorer->lifeline >= 0)
        close(restorer->lifeline);
    if (restorer->pid > 0)
        waitpid(restorer->pid, NULL, 0);
    for (size_t i = 0; i < restorer->count; i++)
        undo_log_free(restorer->undo_logs[i]);
    g_free(restorer);
}

UndoLog *restorer_spare_undo_log(const Restorer *restorer)
{
    size_t spare = 0;
    while (spare < restorer->count && undo_log_is_open(restorer->undo_logs[spare]))
        spare++;
    g_assert(spare < restorer->count);
    return restorer->undo_logs[spare];
}
