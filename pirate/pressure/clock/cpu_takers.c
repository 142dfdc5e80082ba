#include "pirate/pressure/clock/cpu_takers.h"

#include "base/clock.h"
#include "base/scheduling.h"

#include <semaphore.h>
#include <stdatomic.h>
#include <unistd.h>

/* Thinner slices would cost real work much in task switches. Thicker ones would be missed by a
 * loop that waits out a set time from each unit's start, since it loses whole units to them. */
enum { REST_US = 400 };

/* What it could not take so long ago is not made up for. */
static const double MOST_OWED_NS = 4e6;
static const double SLICE_MARGIN_NS = 5e3; /* so that one slice pays it all */

struct cpu_takers {
    Pressure pressure;
    atomic_uint percent;
    atomic_bool dismissed;
    uint64_t opened_ns, taken_ns;
    size_t count;
    struct taker {
        struct cpu_takers *group;
        pthread_t thread;
        sem_t wake;
        int cpu;
    } cpu_takers[];
};

static void steal(const struct cpu_takers *group)
{
    uint64_t wall_ns = monotonic_ns(), cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    double owed_ns = 0;
    while (group->percent > 0) {
        if (owed_ns <= 0)
            usleep(REST_US);
        uint64_t now_ns = monotonic_ns(), used_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        owed_ns = MIN(owed_ns + (double)(now_ns - wall_ns) * group->percent / 100 -
                          (double)(used_ns - cpu_ns),
                      MOST_OWED_NS);
        wall_ns = now_ns;
        cpu_ns = used_ns;
        /* It spins in its own code: system calls would push the target's out of the caches. More
         * falls due while it does. */
        double slice_ns =
            MIN(owed_ns * 100 / (100 - group->percent) + SLICE_MARGIN_NS, REST_US * 1e3);
        while (owed_ns > 0 && group->percent > 0 && (double)(monotonic_ns() - now_ns) < slice_ns)
            continue;
    }
}

static void *taker_main(void *argument)
{
    struct taker *self = argument;
    wake_promptly(true);
    while (sem_wait(&self->wake) != 0 || !self->group->dismissed) {
        if (sched_getcpu() != self->cpu)
            pin_to_cpu(self->cpu);
        steal(self->group);
    }
    return NULL;
}

static struct cpu_takers *gang_of(Pressure *pressure)
{
    return (struct cpu_takers *)pressure;
}

static void set_level(Pressure *self, struct condition condition)
{
    struct cpu_takers *group = gang_of(self);
    group->percent = condition.kind == PRESSURE_CLOCK_TEST ? condition.level : 0;
    for (size_t i = 0; group->percent > 0 && i < group->count; i++)
        sem_post(&group->cpu_takers[i].wake);
}

static void park(Pressure *self)
{
    gang_of(self)->percent = 0;
}

static void note(Pressure *self, enum moment moment)
{
    struct cpu_takers *group = gang_of(self);
    uint64_t used_ns = 0;
    for (size_t i = 0; group->percent > 0 && i < group->count; i++) {
        clockid_t clock;
        if (pthread_getcpuclockid(group->cpu_takers[i].thread, &clock) == 0)
            used_ns += clock_ns(clock);
    }
    if (moment == WINDOW_OPENS)
        group->opened_ns = used_ns;
    if (moment != WINDOW_CLOSES)
        return;
    group->taken_ns = excess(used_ns, group->opened_ns) / MAX(group->count, 1);
    park(self); /* the target should not pay while the frame is made */
}

static void testify(Pressure *self, PerfCtrDump *frame)
{
    if (frame_condition(frame).kind == PRESSURE_CLOCK_TEST)
        FIELD_SET(frame, cpu_taken_ns, gang_of(self)->taken_ns);
}

static void stop(Pressure *self)
{
    struct cpu_takers *group = gang_of(self);
    park(self);
    group->dismissed = true;
    for (struct taker *taker = group->cpu_takers; taker < group->cpu_takers + group->count;
         taker++) {
        sem_post(&taker->wake);
        pthread_join(taker->thread, NULL);
        sem_destroy(&taker->wake);
    }
    g_free(group);
}

Pressure *cpu_takers_start(const cpu_set_t *cpus, GError **error)
{
    static const struct pressure_operations operations = {
        .set_level = set_level, .note = note, .testify = testify, .park = park, .stop = stop};
    uint32_t list[CPU_SETSIZE];
    size_t count = cpus_list(cpus, list);
    struct cpu_takers *group = g_malloc0(sizeof *group + count * sizeof *group->cpu_takers);
    group->pressure.does = &operations;
    for (; group->count < count; group->count++) {
        struct taker *taker = &group->cpu_takers[group->count];
        taker->group = group;
        taker->cpu = (int)list[group->count];
        sem_init(&taker->wake, 0, 0);
        if (!start_pinned_thread(&taker->thread, (int)list[group->count], taker_main, taker)) {
            system_error(error, "cannot start a thread on CPU %u", list[group->count]);
            stop(&group->pressure);
            return NULL;
        }
    }
    return &group->pressure;
}
