#include "pirate/counters/counters.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

struct counters {
    const struct event_set *set;
    GArray *fds;     /* all of them */
    GArray *leaders; /* by thread, then by group */
    size_t group;
    struct counting counting;
    struct counter_reading carried; /* of this group, from before they were opened anew */
};

static bool signal_overflows(int fd)
{
    return fcntl(fd, F_SETOWN, getpid()) == 0 && fcntl(fd, F_SETFL, O_ASYNC) == 0;
}

static bool open_group(Counters *counters, size_t group, pid_t thread, struct counting counting)
{
    int leader = -1;
    for (size_t i = 0; i < counters->set->count; i++) {
        if (!(counters->set->members[group] >> i & 1))
            continue;
        struct perf_event_attr attr = counters->set->events[i].attr;
        bool leads = leader < 0;
        attr.inherit = counting.inherit;
        attr.read_format =
            PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
        attr.disabled = leads;
        attr.enable_on_exec = leads && group == counters->group && counting.from_exec;
        attr.sample_period = leads ? counting.signal_every : 0;
        int fd = event_open(&attr, thread, -1, leader);
        if (fd < 0)
            return false;
        g_array_append_val(counters->fds, fd);
        if (leads)
            leader = fd;
    }
    g_array_append_val(counters->leaders, leader);
    return !counting.signal_every || signal_overflows(leader);
}

static void switch_group(const Counters *counters, unsigned long request)
{
    for (size_t i = counters->group; i < counters->leaders->len; i += counters->set->groups)
        ioctl(g_array_index(counters->leaders, int, i), request, 0);
}

static bool open_threads(Counters *counters, const pid_t *threads, size_t thread_count)
{
    const struct event_set *set = counters->set;
    for (size_t thread = 0; thread < thread_count; thread++) {
        size_t group = 0, whole_leaders = counters->leaders->len;
        while (group < set->groups &&
               open_group(counters, group, threads[thread], counters->counting))
            group++;
        if (group < set->groups && errno != ESRCH)
            return false;
        if (group < set->groups)
            g_array_set_size(counters->leaders, whole_leaders);
    }
    if (!counters->counting.from_exec)
        switch_group(counters, PERF_EVENT_IOC_ENABLE);
    return true;
}

static void close_threads(Counters *counters)
{
    for (size_t i = 0; i < counters->fds->len; i++)
        close(g_array_index(counters->fds, int, i));
    g_array_set_size(counters->fds, 0);
    g_array_set_size(counters->leaders, 0);
}

Counters *counters_open(const struct event_set *set, const pid_t *threads, size_t thread_count,
                        struct counting counting)
{
    Counters *counters = g_new(Counters, 1);
    *counters = (Counters){set, g_array_new(false, false, sizeof(int)),
                           g_array_new(false, false, sizeof(int)),
                           counting.turn % MAX(set->groups, 1), counting};
    if (open_threads(counters, threads, thread_count))
        return counters;
    int cause = errno;
    counters_close(counters);
    errno = cause;
    return NULL;
}

void counters_reopen(Counters *counters, const pid_t *threads, size_t thread_count)
{
    struct counter_reading so_far;
    counters_read(counters, 0, &so_far);
    counters->carried = so_far;
    counters->counting.from_exec = false;
    close_threads(counters);
    if (!open_threads(counters, threads, thread_count))
        close_threads(counters);
}

void counters_close(Counters *counters)
{
    if (!counters)
        return;
    close_threads(counters);
    g_array_unref(counters->fds);
    g_array_unref(counters->leaders);
    g_free(counters);
}

void counters_rotate(Counters *counters)
{
    if (counters->set->groups < 2)
        return;
    switch_group(counters, PERF_EVENT_IOC_DISABLE);
    counters->carried = (struct counter_reading){0};
    counters->group = (counters->group + 1) % counters->set->groups;
    switch_group(counters, PERF_EVENT_IOC_ENABLE);
}

static bool add_group(int leader, struct counter_reading *reading)
{
    enum { TRIES = 3 };
    struct {
        uint64_t count, enabled_ns, running_ns, values[MAX_COUNTERS];
    } group;
    /* The kernel says ECHILD while a child is halfway through a fork or an exit. */
    for (int try = 1; read(leader, &group, sizeof group) <= 0; try++)
        if (try == TRIES)
            return false;
    reading->enabled_ns += group.enabled_ns;
    reading->running_ns += group.running_ns;
    for (size_t event = 0, at = 0; event < MAX_COUNTERS && at < group.count; event++)
        if (reading->counted >> event & 1)
            reading->values[event] += group.values[at++];
    return true;
}

void counters_read(Counters *counters, uint64_t cpu_ns, struct counter_reading *reading)
{
    const struct event_set *set = counters->set;
    *reading = counters->carried;
    reading->counted = !set->groups             ? 1
                       : counters->leaders->len ? set->members[counters->group]
                                                : 0;
    if (set->groups == 0)
        reading->values[0] = cpu_ns;
    for (size_t i = counters->group; i < counters->leaders->len; i += set->groups)
        if (!add_group(g_array_index(counters->leaders, int, i), reading))
            reading->counted = 0;
}

void counters_subtract(const struct counter_reading *before, const struct counter_reading *after,
                       PerfCtrSample *sample)
{
    uint64_t enabled_ns = after->enabled_ns - before->enabled_ns;
    uint64_t running_ns = after->running_ns - before->running_ns;
    bool comparable = before->counted == after->counted && after->enabled_ns >= before->enabled_ns;
    uint64_t counted = comparable && (running_ns || !enabled_ns) ? after->counted : 0;
    if (comparable && after->counted && after->enabled_ns) {
        FIELD_SET(sample, enabled_ns, enabled_ns);
        FIELD_SET(sample, running_ns, running_ns);
    }
    for (size_t i = 0; i < sample->n_ctr; i++) {
        sample->ctr[i] = after->values[i] - before->values[i];
        if (!(counted >> i & 1) || after->values[i] < before->values[i]) {
            sample->ctr[i] = 0;
            FIELD_SET(sample, uncounted, sample->uncounted | UINT64_C(1) << i);
        } else if (running_ns < enabled_ns) {
            sample->ctr[i] =
                llround((double)sample->ctr[i] * (double)enabled_ns / (double)running_ns);
        }
    }
}
