#include "target/process/reaper.h"

#include <sys/wait.h>

enum { BLOCK_BYTES = 512 /* that getrusage counts in */ };

static GSList *wards;

void reaper_admit(struct ward ward)
{
    for (GSList *link = wards; link; link = link->next)
        tree_exclude(((struct ward *)link->data)->tree, ward.pid);
    wards = g_slist_prepend(wards, g_memdup2(&ward, sizeof ward));
}

void reaper_dismiss(const Tree *tree)
{
    for (GSList *link = wards; link; link = link->next)
        if (((struct ward *)link->data)->tree == tree) {
            g_free(link->data);
            wards = g_slist_delete_link(wards, link);
            return;
        }
}

int shell_status(int wait_status)
{
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

static void credit(const struct ward *ward, pid_t pid, int status, const struct rusage *usage)
{
    struct outcome *outcome = ward->outcome;
    outcome->peak_rss_bytes = MAX(outcome->peak_rss_bytes, (uint64_t)usage->ru_maxrss * 1024);
    outcome->disk_bytes += (uint64_t)usage->ru_oublock * BLOCK_BYTES;
    if (pid != ward->pid)
        return;
    outcome->ended = true;
    outcome->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    outcome->status = shell_status(status);
}

/* A child that has something to report, which is not yet taken; 0 for none. */
static pid_t next_child(void)
{
    siginfo_t child = {0};
    return waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0 ? child.si_pid : 0;
}

void reaper_collect(void)
{
    for (pid_t pid; (pid = next_child());) {
        struct process_status process = {0};
        struct rusage usage;
        int status;
        process_status(pid, &process);
        /* One that is being entered reports its stops here too. */
        if (wait4(pid, &status, WNOHANG, &usage) <= 0 || WIFSTOPPED(status) || process.is_helper)
            continue;
        for (GSList *link = wards; link; link = link->next)
            if (tree_reaped(((struct ward *)link->data)->tree, pid, &usage))
                credit(link->data, pid, status, &usage);
    }
}
