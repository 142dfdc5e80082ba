#include "target/process/procfs.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool process_status(pid_t pid, struct process_status *status)
{
    return reread_process_status(NULL, pid, status);
}

static bool parse_status(char *text, struct process_status *status)
{
    /* Field numbers are those of proc(5). */
    enum {
        PPID = 4,
        FLAGS = 9,
        MINFLT,
        CMINFLT,
        STIME = 15,
        CUTIME,
        CSTIME,
        THREADS = 20,
        START = 22,
        RSS = 24,
        EXIT_SIGNAL = 38,
        PROCESSOR
    };
    enum { PF_FORKNOEXEC = 0x40 };
    char *at = strrchr(text, ')'); /* the name before it may hold anything */
    if (!at || strlen(at) < 3)
        return false;
    status->state = at[2];
    bool named_helper = strstr(text, "(" HELPER_NAME ") ") != NULL;
    at += 3;
    uint64_t field[PROCESSOR + 1];
    for (int i = PPID; i <= PROCESSOR; i++)
        field[i] = strtoull(at, &at, 10);
    status->parent = (pid_t)field[PPID];
    status->is_helper = named_helper || field[EXIT_SIGNAL] == 0;
    status->has_execed = !(field[FLAGS] & PF_FORKNOEXEC);
    status->start_ticks = field[START];
    status->threads = field[THREADS];
    status->kernel_ns = ticks_to_ns(field[STIME]);
    status->reaped_cpu_ns = ticks_to_ns(field[CUTIME] + field[CSTIME]);
    status->reaped_kernel_ns = ticks_to_ns(field[CSTIME]);
    status->page_faults = field[MINFLT] + field[CMINFLT];
    status->rss_bytes = field[RSS] * (uint64_t)getpagesize();
    status->cpu = (unsigned)field[PROCESSOR];
    return true;
}

bool reread_process_status(int *fd, pid_t pid, struct process_status *status)
{
    char text[1024];
    return reread_small_file(fd, text, sizeof text, "/proc/%d/stat", pid) &&
           parse_status(text, status);
}

bool thread_status(pid_t thread, struct process_status *status)
{
    char text[1024];
    return read_small_file(text, sizeof text, "/proc/%d/task/%d/stat", thread, thread) &&
           parse_status(text, status);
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

pid_t living_thread(pid_t pid)
{
    struct process_status status;
    if (!process_status(pid, &status) || status.state != 'Z')
        return pid;
    g_autoptr(GArray) threads = pids_new();
    process_threads(pid, threads);
    return threads->len > 1 ? pid_at(threads, 1) : pid;
}

pid_t running_thread(pid_t pid)
{
    enum { MOST_TRIES = 64 };
    g_autoptr(GArray) threads = pids_new();
    process_threads(pid, threads);
    size_t first = g_random_int();
    pid_t thread = pid;
    for (size_t i = 0; i < MIN(threads->len, MOST_TRIES); i++) {
        struct process_status status;
        pid_t tried = pid_at(threads, (first + i) % threads->len);
        if (!thread_status(tried, &status))
            continue;
        if (status.state == 'R')
            return tried;
        thread = status.state == 'S' ? tried : thread;
    }
    return thread;
}

bool process_is_foreign(pid_t pid)
{
    char own[4096], text[4096];
    read_small_file(own, sizeof own, "/proc/self/status");
    read_small_file(text, sizeof text, "/proc/%d/status", pid);
    const char *numbers = strstr(text, "\nNSpid:\t");
    numbers = numbers ? numbers + strlen("\nNSpid:\t") : "";
    bool nested = numbers[strcspn(numbers, "\t\n")] == '\t';
    return *text && (nested || number_after(text, "\nUid:") != number_after(own, "\nUid:"));
}
