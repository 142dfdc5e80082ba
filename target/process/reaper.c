#include "target/process/reaper.h"

#include <sys/wait.h>

enum { BLOCK_BYTES = 512 /* that getrusage counts in */ };

static GSList *all_launched;

void reaper_admit(struct launched launched)
{
    for (GSList *link = all_launched; link; link = link->next)
        tree_exclude(((struct launched *)link->data)->tree, launched.pid);
    all_launched = g_slist_prepend(all_launched, g_memdup2(&launched, sizeof launched));
}

void reaper_dismiss(const Tree *tree)
{
    for (GSList *link = all_launched; link; link = link->next)
        if (((struct launched *)link->data)->tree == tree) {
            g_free(link->data);
            all_launched = g_slist_delete_link(all_launched, link);
            return;
        }
}

int shell_status(int wait_status)
{
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

static void credit(const struct launched *launched, pid_t pid, int status,
                   const struct rusage *usage)
{
    struct outcome *outcome = launched->outcome;
    outcome->peak_rss_bytes = MAX(outcome->peak_rss_bytes, (uint64_t)usage->ru_maxrss * 1024);
    outcome->disk_bytes += (uint64_t)usage->ru_oublock * BLOCK_BYTES;
    if (pid != launched->pid)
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
        for (GSList *link = all_launched; link; link = link->next)
            if (tree_reaped(((struct launched *)link->data)->tree, pid, &usage))
                credit(link->data, pid, status, &usage);
    }
}
