#include "pirate/pressure/cache/crew.h"

#include "analysis/samples/evidence.h"
#include "base/clock.h"
#include "base/scheduling.h"
#include "pirate/machine/cpu.h"

#include <stdlib.h>
#include <string.h>

enum { NAP_US = 100, WAKING_US = 300 /* for a halted virtual CPU */ };

/* Past the first, an answer is late; past the second, it is not coming. */
static const uint64_t SPIN_NS = 150000, PATIENCE_NS = 2000000000;

/* Under another cache none is found. Under the same one, some may have been sent to memory. */
enum { TOKENS_TO_FIND = TOKEN_COUNT / 4 };

struct crew {
    struct pirate *pirates;
    size_t count, started;
    uint64_t extra_bytes, taken_bytes, largest_bytes;
    const struct duty *duty;
    double duty_load;
    struct latency latency;
    unsigned inspections, parkings;
    int home_cpu; /* of the thread that inspects, which someone may move; -1 for none */
    bool sibling, keeps_kernel;
};

static bool equip(struct pirate *pirate, const Topology *topology,
                  const struct placement *placement, GError **error)
{
    size_t most_bytes =
        (most_to_try(placement) + placement->extra_bytes) / CPU_COUNT(&placement->pirates);
    pirate->line_bytes = placement->cache.line_bytes;
    pirate->kernel = &KERNELS[KERNEL_LOADS];
    if (!memory_map(&pirate->memory, most_bytes, error) ||
        !tokens_map(&pirate->tokens, placement->private_bytes, placement->cache.size_bytes, error))
        return false;
    topology_bind_memory(topology, pirate->memory.data, pirate->memory.bytes, pirate->cpu);
    return true;
}

static bool launch(struct pirate *pirate, GError **error)
{
    return start_pinned_thread(&pirate->thread, pirate->cpu, pirate_main, pirate) ||
           system_error(error, "cannot start a pirate on CPU %d", pirate->cpu);
}

static bool calibrate(Crew *crew, const struct placement *placement, const struct load_timer *timer,
                      enum load_timing timing, GError **error)
{
    struct tokens own;
    if (!tokens_map(&own, placement->private_bytes, placement->cache.size_bytes, error))
        return false;
    crew->latency = latency_calibrate(timer, &own, timing);
    memory_unmap(&own.memory);
    for (struct pirate *pirate = crew->pirates; pirate < crew->pirates + crew->count; pirate++) {
        pirate->latency = crew->latency.batch ? &crew->latency : NULL;
        while (pirate->tid == 0)
            g_usleep(NAP_US);
        if (pirate->tid < 0)
            return fail(error, "cannot pin a pirate to CPU %d; choose another with -C",
                        pirate->cpu);
    }
    return true;
}

Crew *crew_start(const Topology *topology, const struct placement *placement, uint64_t warm_bytes,
                 const struct load_timer *timer, enum load_timing timing, GError **error)
{
    uint32_t cpus[CPU_SETSIZE];
    Crew *crew = g_new0(Crew, 1);
    crew->count = cpus_list(&placement->pirates, cpus);
    crew->extra_bytes = placement->extra_bytes;
    crew->sibling = placement->sibling;
    crew->home_cpu = cpus_first(&placement->target);
    crew->pirates = aligned_alloc(alignof(struct pirate), crew->count * sizeof(struct pirate));
    g_assert(crew->pirates);
    memset(crew->pirates, 0, crew->count * sizeof(struct pirate));
    bool ready = true;
    for (size_t i = 0; i < crew->count; i++) {
        crew->pirates[i].index = i;
        crew->pirates[i].cpu = (int)cpus[i];
        pthread_mutex_init(&crew->pirates[i].side_task_lock, NULL);
        sem_init(&crew->pirates[i].wake, 0, 0);
        ready = ready && equip(&crew->pirates[i], topology, placement, error);
    }
    if (ready)
        crew_take(crew, warm_bytes);
    while (ready && crew->started < crew->count) {
        ready = launch(&crew->pirates[crew->started], error);
        crew->started += ready;
    }
    /* A host may take milliseconds to supply one huge page. With more pirates, they share it. */
    if (ready && crew->count == 1)
        memory_help_touch(&crew->pirates[0].memory, crew->pirates[0].walk_bytes);
    if (ready && calibrate(crew, placement, timer, timing, error))
        return crew;
    crew_stop(crew);
    return NULL;
}

void crew_stop(Crew *crew)
{
    if (!crew)
        return;
    for (size_t i = 0; i < crew->count; i++) {
        struct pirate *pirate = &crew->pirates[i];
        pirate->dismissed = true;
        sem_post(&pirate->wake);
        if (i < crew->started)
            pthread_join(pirate->thread, NULL);
        pthread_mutex_destroy(&pirate->side_task_lock);
        sem_destroy(&pirate->wake);
        memory_unmap(&pirate->memory);
        memory_unmap(&pirate->tokens.memory);
    }
    free(crew->pirates);
    g_free(crew);
}

size_t crew_size(const Crew *crew)
{
    return crew->count;
}

pid_t crew_thread(const Crew *crew, size_t pirate)
{
    return crew->pirates[pirate].tid;
}

const struct latency *crew_latency(const Crew *crew)
{
    return &crew->latency;
}

struct pirate_effort crew_effort(const Crew *crew, size_t pirate)
{
    struct pirate *self = &crew->pirates[pirate];
    struct pirate_effort effort = {.lines = self->lines};
    clockid_t clock;
    if (pthread_getcpuclockid(self->thread, &clock) == 0)
        effort.cpu_ns = clock_ns(clock);
    if (crew->latency.batch) {
        effort.stalled_ns = (uint64_t)((double)self->stalled_ticks / crew->latency.ticks_per_ns);
        effort.lent_ns = (uint64_t)((double)self->lent_ticks / crew->latency.ticks_per_ns);
    }
    return effort;
}

bool crew_has_huge_pages(const Crew *crew)
{
    uint64_t wanted = 0;
    for (size_t i = 0; i < crew->count; i++)
        if (!crew->pirates[i].memory.reserved)
            wanted += MAX(crew->pirates[i].walk_bytes, 1);
    return transparent_huge_bytes() >= wanted;
}

void crew_use_kernel(Crew *crew, const struct kernel *kernel)
{
    for (size_t i = 0; i < crew->count; i++)
        crew->pirates[i].kernel = kernel;
}

const struct kernel *crew_kernel(const Crew *crew)
{
    return crew->pirates[0].kernel;
}

void crew_keep_to_kernel(Crew *crew, const struct kernel *kernel)
{
    crew_use_kernel(crew, kernel);
    crew->keeps_kernel = true;
}

bool crew_changes_kernel(const Crew *crew)
{
    return crew->latency.batch && !crew->keeps_kernel;
}

/* A pirate keeps a line by coming back to it soon enough, so a smaller size leaves time over. */
static void share_out_time(Crew *crew)
{
    const double LEAST_SPARED = 0.2, LEAST_SPARED_ON_DUTY = 0.04, MOST_SPARED = 0.5;
    double load = crew->duty ? crew->duty_load
                             : (double)crew->taken_bytes / (double)MAX(crew->largest_bytes, 1);
    double share = CLAMP(1 - load, crew->duty ? LEAST_SPARED_ON_DUTY : LEAST_SPARED, MOST_SPARED);
    crew->pirates[0].side_task_share = crew->pirates[0].side_task.step ? share : 0;
}

void crew_set_side_task(Crew *crew, struct side_task side_task, uint64_t largest_bytes)
{
    crew->pirates[0].side_task_share = 0;
    pthread_mutex_lock(&crew->pirates[0].side_task_lock);
    crew->pirates[0].side_task = side_task;
    pthread_mutex_unlock(&crew->pirates[0].side_task_lock);
    crew->largest_bytes = largest_bytes;
    share_out_time(crew);
}

void crew_take(Crew *crew, uint64_t bytes)
{
    crew->taken_bytes = bytes;
    share_out_time(crew);
    for (struct pirate *pirate = crew->pirates; pirate < crew->pirates + crew->count; pirate++) {
        size_t share = bytes ? (bytes + crew->extra_bytes) / crew->count : 0;
        pirate->walk_bytes = share - share % pirate->line_bytes;
        if (atomic_exchange(&pirate->parked, false))
            sem_post(&pirate->wake);
    }
}

static void wake_sleepers(const Crew *crew)
{
    for (size_t i = 0; crew_is_asleep(crew) && i < crew->count; i++)
        sem_post(&crew->pirates[i].wake);
}

void crew_assign(Crew *crew, const struct duty *duty, double load)
{
    for (size_t i = 0; i < crew->count; i++)
        crew->pirates[i].duty = duty;
    wake_sleepers(crew);
    crew->duty = duty;
    crew->duty_load = load;
    share_out_time(crew);
}

bool crew_is_asleep(const Crew *crew)
{
    return crew->duty && !crew->duty->step;
}

void crew_park(Crew *crew)
{
    for (size_t i = 0; i < crew->count; i++)
        crew->pirates[i].parked = true;
}

/* An answer takes microseconds, unless the pirate has lost its CPU; then the target may run. */
static bool await_answer(const struct pirate *pirate, unsigned number, uint64_t asked_ns)
{
    while (pirate->answered != number) {
        uint64_t waited_ns = monotonic_ns() - asked_ns;
        if (waited_ns > PATIENCE_NS)
            return false;
        if (waited_ns > SPIN_NS)
            g_usleep(NAP_US);
        relax();
    }
    return true;
}

static struct inspection inspect_from_here(Crew *crew)
{
    const struct latency *latency = &crew->latency;
    struct inspection found = {.checked = latency->batch > 0 ? crew->count : 0};
    unsigned number = ++crew->inspections;
    for (size_t i = 0; i < crew->count; i++)
        crew->pirates[i].asked = number;
    wake_sleepers(crew);
    uint64_t asked_ns = monotonic_ns();
    for (struct pirate *pirate = crew->pirates; pirate < crew->pirates + crew->count; pirate++) {
        found.walked_bytes += pirate->walk_bytes;
        if (!await_answer(pirate, number, asked_ns) || !found.checked)
            continue;
        found.same_core += latency_from_own_core(latency, pirate->tokens.in_private);
        found.apart +=
            latency_count_hits(latency, pirate->tokens.in_shared, TOKEN_COUNT) < TOKENS_TO_FIND;
        pirate->heard = number;
        found.probes += pirate->probes;
        found.hits += pirate->hits;
    }
    return found;
}

static void go_home(const Crew *crew)
{
    if (sched_getcpu() != crew->home_cpu && crew->home_cpu >= 0)
        pin_to_cpu(crew->home_cpu);
}

struct inspection crew_inspect(Crew *crew)
{
    go_home(crew);
    return inspect_from_here(crew);
}

struct inspection crew_inspect_from(Crew *crew, int cpu)
{
    struct inspection found =
        crew->latency.batch && pin_to_cpu(cpu) ? inspect_from_here(crew) : (struct inspection){0};
    go_home(crew);
    return found;
}

bool crew_in_place(const Crew *crew, const struct inspection *inspection)
{
    return inspection->apart <= MOST_FAILED_CHECKS * inspection->checked &&
           (!inspection->same_core || crew->sibling);
}

void crew_accept_sibling(Crew *crew)
{
    crew->sibling = true;
}

struct inspection crew_reunite(Crew *crew, uint64_t budget_ns)
{
    /* A host chooses anew where a virtual CPU runs when it wakes, and leans to the waker's cache.
     * Some hosts move it after any sleep, others only after a long one. */
    static const unsigned PARK_US[] = {400, 400, 400, 1000, 400, 400, 400,  1000,
                                       400, 400, 400, 4000, 400, 400, 1000, 12000};
    uint64_t end_ns = monotonic_ns() + budget_ns;
    struct inspection found;
    bool together;
    do {
        crew_park(crew);
        g_usleep(PARK_US[crew->parkings++ % G_N_ELEMENTS(PARK_US)]);
        crew_take(crew, crew->taken_bytes);
        g_usleep(WAKING_US); /* rather than spin on the target's CPU */
        found = crew_inspect(crew);
        together = crew_in_place(crew, &found);
    } while (!together && monotonic_ns() < end_ns);
    if (together)
        crew->parkings = 0;
    return found;
}
