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

void reaper_collect(void)
{
    struct rusage usage;
    int status;
    for (pid_t pid; (pid = wait4(-1, &status, WNOHANG, &usage)) > 0;)
        for (GSList *link = wards; link; link = link->next)
            if (tree_reaped(((struct ward *)link->data)->tree, pid, &usage))
                credit(link->data, pid, status, &usage);
}
