/* One launched command or attached process, with its whole tree. */
#pragma once

#include "target/process/reaper.h"
#include "target/process/restorer.h"
#include "target/process/supervisor.h"

#include <signal.h>

struct launch {
    char *const *argv, *const *environment;
    int streams[3];            /* standard input, output and error; -1 to inherit */
    const cpu_set_t *cpus;     /* NULL to leave it unpinned */
    const cpu_set_t *own_cpus; /* what it would have had without us */
    const sigset_t *signal_mask;
    bool adopts; /* orphans that come to this process are its own; for one command at a time */
    struct supervision *supervision; /* NULL unless a supervisor is to run it */
    int inherited_fd;                /* one more file that it keeps; 0 for none */
};

typedef struct target {
    pid_t pid;
    Tree *tree;
    struct outcome outcome;
    bool strayed; /* a thread had to be put back on its CPUs; for the reader to clear */

    uint64_t walk_due_ns; /* when the memory of several processes may next be summed with care */
    UndoLog *undo_log;
    int gate; /* a launched child waits on it, and answers with exec's errno */
    int claim;
    bool launched;
} Target;

/* The child waits before exec, so that counters can be opened on it. */
Target *target_launch(const struct launch *launch, Restorer *restorer, GError **error);

/* Lets it run. Returns 0, or exec's errno. */
int target_release(Target *target);

/* Whether it is a running process of this user. */
bool check_attachable(pid_t pid, GError **error);

Target *target_attach(pid_t pid, const cpu_set_t *cpus, Restorer *restorer, GError **error);

/* Follows new threads and children, keeps them pinned, and brings tree->usage up to date. */
void target_update(Target *target);

/* Reaps what has ended. Returns outcome.ended. */
bool target_poll(Target *target);

void target_unpin(Target *target);

/* Unpins whatever is still running, and leaves it to run. */
void target_free(Target *target);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Target, target_free)

/* How many CPUs' worth of time a process tree uses, watched for so long; negative if it is gone. */
double cpus_in_use(pid_t pid, uint64_t watch_ns);
