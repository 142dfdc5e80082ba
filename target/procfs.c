#include "target/procfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool system_error(GError **error, const char *format, ...)
{
    int cause = errno;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    bool limited = cause == EMFILE || cause == ENOMEM || cause == EAGAIN || cause == EFBIG;
    g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(cause), "%s: %s%s", text,
                g_strerror(cause), limited ? "; see the limits in `ulimit -a`" : "");
    errno = cause;
    return false;
}

G_GNUC_PRINTF(4, 0)
static bool read_text(int *kept, char *text, size_t room, const char *format, va_list arguments)
{
    int fd = kept ? *kept : -1;
    if (fd < 0) {
        char path[PATH_MAX];
        vsnprintf(path, sizeof path, format, arguments);
        fd = open(path, O_RDONLY | O_CLOEXEC);
    }
    ssize_t length = fd < 0 ? 0 : pread(fd, text, room - 1, 0);
    text[MAX(length, 0)] = '\0';
    if (!kept || length <= 0)
        close_kept_file(&fd);
    if (kept)
        *kept = fd;
    return length > 0;
}

bool read_small_file(char *text, size_t room, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    bool read = read_text(NULL, text, room, format, arguments);
    va_end(arguments);
    return read;
}

bool reread_small_file(int *fd, char *text, size_t room, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    bool read = read_text(fd, text, room, format, arguments);
    va_end(arguments);
    return read;
}

void close_kept_file(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

uint64_t number_after(const char *text, const char *key)
{
    const char *at = strstr(text, key);
    return at ? strtoull(at + strlen(key), NULL, 10) : 0;
}

bool process_status(pid_t pid, struct process_status *status)
{
    return reread_process_status(NULL, pid, status);
}

bool reread_process_status(int *fd, pid_t pid, struct process_status *status)
{
    /* Field numbers are those of proc(5). */
    enum { PPID = 4, STIME = 15, CUTIME, CSTIME, THREADS = 20, START = 22, RSS = 24 };
    char text[1024];
    if (!reread_small_file(fd, text, sizeof text, "/proc/%d/stat", pid))
        return false;
    char *at = strrchr(text, ')'); /* the name before it may hold anything */
    if (!at || strlen(at) < 3)
        return false;
    status->state = at[2];
    at += 3;
    uint64_t field[RSS + 1];
    for (int i = PPID; i <= RSS; i++)
        field[i] = strtoull(at, &at, 10);
    status->parent = (pid_t)field[PPID];
    status->start_ticks = field[START];
    status->threads = field[THREADS];
    status->kernel_ns = ticks_to_ns(field[STIME]);
    status->reaped_cpu_ns = ticks_to_ns(field[CUTIME] + field[CSTIME]);
    status->reaped_kernel_ns = ticks_to_ns(field[CSTIME]);
    status->rss_bytes = field[RSS] * (uint64_t)getpagesize();
    return true;
}

static void append_pid(GArray *pids, const char *text)
{
    pid_t pid = (pid_t)strtol(text, NULL, 10);
    if (pid > 0)
        g_array_append_val(pids, pid);
}

void process_threads(pid_t pid, GArray *threads)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        append_pid(threads, entry->d_name);
    closedir(folder);
}

void thread_children(pid_t pid, pid_t thread, GArray *children)
{
    char path[64], word[16];
    snprintf(path, sizeof path, "/proc/%d/task/%d/children", pid, thread);
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    while (fscanf(file, "%15s", word) == 1)
        append_pid(children, word);
    fclose(file);
}

uint64_t clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t monotonic_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

uint64_t ticks_to_ns(uint64_t clock_ticks)
{
    return clock_ticks * (1000000000 / (uint64_t)sysconf(_SC_CLK_TCK));
}
