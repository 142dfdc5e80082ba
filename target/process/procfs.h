/* What /proc says of processes. */
#pragma once

#include "base/clock.h"
#include "base/small_file.h"

#include <sys/types.h>

/* Of the processes that the recorder puts into a target's memory. */
#define HELPER_NAME "cache-probe"

struct process_status {
    char state;
    pid_t parent;
    unsigned cpu; /* on which it ran last */
    bool has_execed;
    bool is_helper;       /* or the brief parent of one, whose end sends no signal */
    uint64_t start_ticks; /* with the pid, this names a process for good */
    uint64_t kernel_ns, reaped_cpu_ns, reaped_kernel_ns, rss_bytes, threads;
    uint64_t page_faults; /* minor ones, with those of reaped children */
};

bool process_status(pid_t pid, struct process_status *status);
bool reread_process_status(int *fd, pid_t pid, struct process_status *status);
bool thread_status(pid_t thread, struct process_status *status);

/* A zombie whose other threads still run has not ended. */
static inline bool process_has_ended(const struct process_status *status)
{
    return (status->state == 'Z' || status->state == 'X') && status->threads <= 1;
}

/* The process's own number or, once its first thread has ended, another thread's. Only under such a
 * number does /proc show its memory, command and environment. */
pid_t living_thread(pid_t pid);

/* A random one of its threads: one that is running, if a few tries find any. */
pid_t running_thread(pid_t pid);

/* Whether it is another user's, or in another PID namespace. */
bool process_is_foreign(pid_t pid);

/* Append pid_t values. */
void process_threads(pid_t pid, GArray *threads);
void thread_children(pid_t pid, pid_t thread, GArray *children);

static inline GArray *pids_new(void)
{
    return g_array_new(false, false, sizeof(pid_t));
}

static inline pid_t pid_at(const GArray *pids, size_t index)
{
    return g_array_index(pids, pid_t, index);
}
