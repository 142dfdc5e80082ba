#include "target/process/target.h"

#include "base/small_file.h"
#include "target/process/claim.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_PINNING_PASSES = 20 };

static Target *target_new(Restorer *restorer, bool launched)
{
    Target *target = g_new(Target, 1);
    *target = (Target){.tree = tree_new(),
                       .outcome = {.status = -1},
                       .undo_log = restorer_spare_undo_log(restorer),
                       .gate = -1,
                       .claim = -1,
                       .launched = launched};
    return target;
}

/* The parent has threads, so nothing here may allocate or lock. */
static void become_target(const struct launch *launch, int gate)
{
    const cpu_set_t *cpus = launch->cpus ? launch->cpus : launch->own_cpus;
    char byte;
    if (TEMP_FAILURE_RETRY(read(gate, &byte, 1)) != 1)
        _exit(127);
    bool ready = sched_setaffinity(0, sizeof *cpus, cpus) == 0;
    for (int stream = 0; stream < 3; stream++)
        ready =
            ready && (launch->streams[stream] < 0 || dup2(launch->streams[stream], stream) >= 0);
    if (launch->inherited_fd > STDERR_FILENO)
        fcntl(launch->inherited_fd, F_SETFD, 0);
    sigprocmask(SIG_SETMASK, launch->signal_mask, NULL);
    if (ready && launch->supervision)
        become_supervisor(launch->supervision, launch->argv, launch->environment);
    if (ready)
        execvpe(launch->argv[0], launch->argv, launch->environment);
    int cause = errno;
    send(gate, &cause, sizeof cause, MSG_NOSIGNAL);
    _exit(cause == ENOENT ? 127 : 126);
}

Target *target_launch(const struct launch *launch, Restorer *restorer, GError **error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        system_error(error, "cannot start %s", launch->argv[0]);
        return NULL;
    }
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    g_autoptr(Target) target = target_new(restorer, true);
    if (launch->adopts)
        tree_adopt_children(target->tree);
    undo_log_open(target->undo_log, true, launch->cpus, launch->own_cpus);
    target->gate = ends[0];
    target->pid = fork();
    if (target->pid == 0) {
        close(ends[0]);
        become_target(launch, ends[1]);
    }
    if (target->pid < 0)
        system_error(error, "cannot start %s", launch->argv[0]);
    close(ends[1]);
    if (target->pid < 0)
        return NULL;
    tree_add(target->tree, target->pid);
    if (launch->cpus && !launch->supervision)
        target->claim = claim_process(target->pid);
    reaper_admit((struct launched){target->pid, target->tree, &target->outcome});
    tree_scan(target->tree, true);
    undo_log_note_processes(target->undo_log, target->tree);
    return g_steal_pointer(&target);
}

int target_release(Target *target)
{
    int cause = 0;
    if (send(target->gate, "", 1, MSG_NOSIGNAL) == 1)
        TEMP_FAILURE_RETRY(recv(target->gate, &cause, sizeof cause, MSG_WAITALL));
    close(target->gate);
    target->gate = -1;
    return cause;
}

bool check_attachable(pid_t pid, GError **error)
{
    struct process_status status;
    char text[2048];
    if (!process_status(pid, &status) || process_has_ended(&status) || pid == getpid())
        return fail(error, "there is no running process %d; find its number with pgrep", pid);
    read_small_file(text, sizeof text, "/proc/%d/status", pid);
    pid_t leader = (pid_t)number_after(text, "Tgid:");
    if (leader != pid)
        return fail(error, "%d is a thread of process %d; use -p %d", pid, leader, leader);
    return kill(pid, 0) == 0 ||
           fail(error, "process %d belongs to another user; run pirate as that user", pid);
}

Target *target_attach(pid_t pid, const cpu_set_t *cpus, Restorer *restorer, GError **error)
{
    g_autoptr(Target) target = target_new(restorer, false);
    cpu_set_t own;
    target->pid = pid;
    if (sched_getaffinity(pid, sizeof own, &own) != 0 || !tree_add(target->tree, pid)) {
        errno = ESRCH;
        system_error(error, "cannot attach to process %d", pid);
        return NULL;
    }
    target->claim = claim_process(pid);
    bool taken = target->claim < 0 && errno == EADDRINUSE;
    tree_scan(target->tree, true);
    pid_t rival = taken ? pid : claimed_relative(target->tree);
    if (rival) {
        fail(error, "another pirate is measuring process %d; wait until it has ended", rival);
        return NULL;
    }
    undo_log_open(target->undo_log, false, cpus, &own);
    int moved = 1;
    for (int pass = 0; moved > 0 && pass < MOST_PINNING_PASSES; pass++) {
        tree_scan(target->tree, true);
        undo_log_note_processes(target->undo_log, target->tree);
        moved = undo_log_pin(target->undo_log, target->tree, pass == 0);
    }
    if (moved < 0) {
        system_error(error,
                     "cannot pin process %d (it must be yours, and its cpuset must allow "
                     "the CPUs)",
                     pid);
        return NULL;
    }
    tree_account(target->tree);
    return g_steal_pointer(&target);
}

/* The sum of resident sizes counts a shared page for each process. Counting it once walks every
 * page table, so that is done only where it could raise the peak, and with a small share of the
 * time. */
static void note_peak_memory(Target *target)
{
    const uint64_t TIME_BETWEEN_WALKS = 200; /* times as long as one takes */
    const Tree *tree = target->tree;
    uint64_t bytes = 0, began_ns = monotonic_ns();
    for (size_t i = 0; i < tree->members->len; i++)
        bytes = MAX(bytes, tree_member(tree, i)->status.rss_bytes);
    /* Where one process has nearly all of it, as behind a shell, the sum is close enough. */
    bool one_has_most = tree->usage.rss_bytes - bytes <= tree->usage.rss_bytes / 16;
    if (one_has_most) {
        bytes = tree->usage.rss_bytes;
    } else if (tree->usage.rss_bytes > target->outcome.peak_rss_bytes &&
               began_ns >= target->walk_due_ns) {
        bytes = MAX(bytes, tree_unshared_bytes(tree));
        target->walk_due_ns = began_ns + TIME_BETWEEN_WALKS * (monotonic_ns() - began_ns);
    }
    target->outcome.peak_rss_bytes = MAX(target->outcome.peak_rss_bytes, bytes);
}

void target_update(Target *target)
{
    if (tree_scan(target->tree, false))
        undo_log_note_processes(target->undo_log, target->tree);
    tree_account(target->tree);
    note_peak_memory(target);
    target->strayed |= undo_log_pin(target->undo_log, target->tree, false) != 0;
}

bool target_poll(Target *target)
{
    const Tree *tree = target->tree;
    if (target->launched)
        reaper_collect();
    else if (tree->members->len == 0 || tree_member(tree, 0)->pid != target->pid ||
             process_has_ended(&tree_member(tree, 0)->status))
        target->outcome.ended = true;
    return target->outcome.ended;
}

void target_unpin(Target *target)
{
    undo_log_unpin(target->undo_log, target->tree);
}

void target_free(Target *target)
{
    if (!target)
        return;
    if (target->gate >= 0) {
        /* A child that was never released gives up. Others that wait have copies of its gate. */
        shutdown(target->gate, SHUT_RDWR);
        close(target->gate);
        if (target->pid > 0)
            waitpid(target->pid, NULL, 0);
    }
    if (undo_log_is_open(target->undo_log))
        target_unpin(target);
    undo_log_close(target->undo_log);
    close_kept_file(&target->claim);
    reaper_dismiss(target->tree);
    tree_free(target->tree);
    g_free(target);
}

double cpus_in_use(pid_t pid, uint64_t watch_ns)
{
    g_autoptr(Tree) tree = tree_new();
    if (!tree_add(tree, pid))
        return -1;
    tree_scan(tree, true);
    tree_account(tree);
    uint64_t began_ns = monotonic_ns(), cpu_ns = tree->usage.cpu_ns;
    g_usleep(watch_ns / 1000);
    tree_scan(tree, true);
    tree_account(tree);
    return (double)(tree->usage.cpu_ns - cpu_ns) / (double)(monotonic_ns() - began_ns);
}
