/* What /proc and /sys say of processes and of the machine. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Sets *error to the text, a colon and errno's meaning. Returns false. */
bool system_error(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Reads a small file, with no allocation, as a string; the path is a format. */
bool read_small_file(char *text, size_t room, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The same for a file that is read again and again: *fd is -1 at first, and then keeps it open,
 * which saves most of the cost. With a NULL fd, nothing is kept. */
bool reread_small_file(int *fd, char *text, size_t room, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
void close_kept_file(int *fd);

/* The number after the key in such a text; 0 when the key is not there. */
uint64_t number_after(const char *text, const char *key);

struct process_status {
    char state;
    pid_t parent;
    uint64_t start_ticks; /* with the pid, this names a process for good */
    uint64_t kernel_ns, reaped_cpu_ns, reaped_kernel_ns, rss_bytes, threads;
};

bool process_status(pid_t pid, struct process_status *status);
bool reread_process_status(int *fd, pid_t pid, struct process_status *status);

/* A zombie whose other threads still run has not ended. */
static inline bool process_has_ended(const struct process_status *status)
{
    return (status->state == 'Z' || status->state == 'X') && status->threads <= 1;
}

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

uint64_t clock_ns(clockid_t clock);
uint64_t monotonic_ns(void);
uint64_t ticks_to_ns(uint64_t clock_ticks);
