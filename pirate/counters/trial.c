#include "pirate/counters/trial.h"

#include "pirate/machine/cpu.h"

#include <errno.h>

enum { LOOPS = 20000, MISSES = 256 };

static void do_known_work(void)
{
    static char lines[4096];
    for (int i = 0; i < LOOPS; i++)
        TOUCH(lines);
    for (int i = 0; i < MISSES; i++) {
        flush_line(lines);
        TOUCH(lines);
    }
}

char *judge_trial(const struct event_set *set, uint64_t members, const PerfCtrSample *sample)
{
    if (members & sample->uncounted)
        return g_strdup("the counters open but never run; something else holds them, often the "
                        "watchdog (`sudo sysctl kernel.nmi_watchdog=0`)");
    for (size_t i = 0; i < set->count; i++) {
        Role role = set->events[i].role;
        uint64_t least = role == ROLE__INSTRUCTIONS
                             ? LOOPS
                             : role != ROLE__OTHER && role != ROLE__LLC_PREFETCH_MISSES;
        if (members >> i & 1 && sample->ctr[i] < least)
            return g_strdup_printf("%s reads %s on known work, as under a hypervisor that only "
                                   "pretends to count; use a machine with a real PMU",
                                   set->events[i].name, sample->ctr[i] ? "too little" : "zero");
    }
    return NULL;
}

char *try_group(const struct event_set *set, uint64_t members)
{
    g_autofree struct event_set *alone = g_memdup2(set, sizeof *set);
    alone->groups = 1;
    alone->members[0] = members;
    g_autoptr(Counters) counters = counters_open(alone, &(pid_t){0}, 1, (struct counting){0});
    if (!counters)
        return explain_perf_error(errno);

    struct counter_reading before, after;
    uint64_t values[MAX_COUNTERS];
    PerfCtrSample sample = {.n_ctr = set->count, .ctr = values};
    counters_read(counters, 0, &before);
    do_known_work();
    counters_read(counters, 0, &after);
    counters_subtract(&before, &after, &sample);
    return judge_trial(set, members, &sample);
}
