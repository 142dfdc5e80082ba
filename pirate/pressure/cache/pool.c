#include "pirate/pressure/cache/pool.h"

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

struct pool {
    struct pirate *pirates;
    size_t count, started;
    uint64_t extra_bytes, baseline_bytes, taken_bytes, largest_bytes;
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

static bool calibrate(Pool *pool, const struct placement *placement, const struct load_timer *timer,
                      enum load_timing timing, GError **error)
{
    struct tokens own;
    if (!tokens_map(&own, placement->private_bytes, placement->cache.size_bytes, error))
        return false;
    pool->latency = latency_calibrate(timer, &own, timing);
    memory_unmap(&own.memory);
    for (struct pirate *pirate = pool->pirates; pirate < pool->pirates + pool->count; pirate++) {
        pirate->latency = pool->latency.batch ? &pool->latency : NULL;
        while (pirate->tid == 0)
            g_usleep(NAP_US);
        if (pirate->tid < 0)
            return fail(error, "cannot pin a pirate to CPU %d; choose another with -C",
                        pirate->cpu);
    }
    return true;
}

Pool *pool_start(const Topology *topology, const struct placement *placement, uint64_t warm_bytes,
                 const struct load_timer *timer, enum load_timing timing, GError **error)
{
    uint32_t cpus[CPU_SETSIZE];
    Pool *pool = g_new0(Pool, 1);
    pool->count = cpus_list(&placement->pirates, cpus);
    pool->extra_bytes = placement->extra_bytes;
    pool->sibling = placement->sibling;
    pool->home_cpu = cpus_first(&placement->target);
    pool->pirates = aligned_alloc(alignof(struct pirate), pool->count * sizeof(struct pirate));
    g_assert(pool->pirates);
    memset(pool->pirates, 0, pool->count * sizeof(struct pirate));
    bool ready = true;
    for (size_t i = 0; i < pool->count; i++) {
        pool->pirates[i].index = i;
        pool->pirates[i].cpu = (int)cpus[i];
        pthread_mutex_init(&pool->pirates[i].side_task_lock, NULL);
        sem_init(&pool->pirates[i].wake, 0, 0);
        ready = ready && equip(&pool->pirates[i], topology, placement, error);
    }
    if (ready)
        pool_take(pool, warm_bytes);
    while (ready && pool->started < pool->count) {
        ready = launch(&pool->pirates[pool->started], error);
        pool->started += ready;
    }
    /* A host may take milliseconds to supply one huge page. With more pirates, they share it. */
    if (ready && pool->count == 1)
        memory_help_touch(&pool->pirates[0].memory, pool->pirates[0].walk_bytes);
    if (ready && calibrate(pool, placement, timer, timing, error))
        return pool;
    pool_stop(pool);
    return NULL;
}

void pool_stop(Pool *pool)
{
    if (!pool)
        return;
    for (size_t i = 0; i < pool->count; i++) {
        struct pirate *pirate = &pool->pirates[i];
        pirate->dismissed = true;
        sem_post(&pirate->wake);
        if (i < pool->started)
            pthread_join(pirate->thread, NULL);
        pthread_mutex_destroy(&pirate->side_task_lock);
        sem_destroy(&pirate->wake);
        memory_unmap(&pirate->memory);
        memory_unmap(&pirate->tokens.memory);
    }
    free(pool->pirates);
    g_free(pool);
}

size_t pool_size(const Pool *pool)
{
    return pool->count;
}

pid_t pool_thread(const Pool *pool, size_t pirate)
{
    return pool->pirates[pirate].tid;
}

const struct latency *pool_latency(const Pool *pool)
{
    return &pool->latency;
}

struct pirate_effort pool_effort(const Pool *pool, size_t pirate)
{
    struct pirate *self = &pool->pirates[pirate];
    struct pirate_effort effort = {.lines = self->lines};
    clockid_t clock;
    if (pthread_getcpuclockid(self->thread, &clock) == 0)
        effort.cpu_ns = clock_ns(clock);
    if (pool->latency.batch) {
        effort.stalled_ns = (uint64_t)((double)self->stalled_ticks / pool->latency.ticks_per_ns);
        effort.lent_ns = (uint64_t)((double)self->lent_ticks / pool->latency.ticks_per_ns);
    }
    return effort;
}

bool pool_has_huge_pages(const Pool *pool)
{
    uint64_t wanted = 0;
    for (size_t i = 0; i < pool->count; i++)
        if (!pool->pirates[i].memory.reserved)
            wanted += MAX(pool->pirates[i].walk_bytes, 1);
    return transparent_huge_bytes() >= wanted;
}

void pool_use_kernel(Pool *pool, const struct kernel *kernel)
{
    for (size_t i = 0; i < pool->count; i++)
        pool->pirates[i].kernel = kernel;
}

const struct kernel *pool_kernel(const Pool *pool)
{
    return pool->pirates[0].kernel;
}

void pool_keep_to_kernel(Pool *pool, const struct kernel *kernel)
{
    pool_use_kernel(pool, kernel);
    pool->keeps_kernel = true;
}

bool pool_changes_kernel(const Pool *pool)
{
    return pool->latency.batch && !pool->keeps_kernel;
}

/* A pirate keeps a line by coming back to it soon enough, so a smaller size leaves time over. */
static void share_out_time(Pool *pool)
{
    const double LEAST_SPARED = 0.2, LEAST_SPARED_ON_DUTY = 0.04, MOST_SPARED = 0.5;
    double load = pool->duty ? pool->duty_load
                             : (double)pool->taken_bytes / (double)MAX(pool->largest_bytes, 1);
    double share = CLAMP(1 - load, pool->duty ? LEAST_SPARED_ON_DUTY : LEAST_SPARED, MOST_SPARED);
    pool->pirates[0].side_task_share = pool->pirates[0].side_task.step ? share : 0;
}

void pool_set_side_task(Pool *pool, struct side_task side_task, uint64_t largest_bytes)
{
    pool->pirates[0].side_task_share = 0;
    pthread_mutex_lock(&pool->pirates[0].side_task_lock);
    pool->pirates[0].side_task = side_task;
    pthread_mutex_unlock(&pool->pirates[0].side_task_lock);
    pool->largest_bytes = largest_bytes;
    share_out_time(pool);
}

static size_t walk_to_take(const Pool *pool, uint64_t bytes)
{
    size_t share = bytes ? (bytes + pool->extra_bytes) / pool->count : 0;
    return share - share % pool->pirates[0].line_bytes;
}

uint64_t pool_baseline_bytes(const Pool *pool)
{
    return pool->baseline_bytes;
}

void pool_set_baseline(Pool *pool, uint64_t bytes)
{
    pool->baseline_bytes = bytes;
    pool_set_quiet(pool, false);
}

void pool_set_quiet(Pool *pool, bool quiet)
{
    for (size_t i = 0; i < pool->count; i++)
        pool->pirates[i].baseline_walk_bytes = quiet ? 0 : walk_to_take(pool, pool->baseline_bytes);
}

void pool_take(Pool *pool, uint64_t bytes)
{
    pool->taken_bytes = bytes;
    share_out_time(pool);
    for (struct pirate *pirate = pool->pirates; pirate < pool->pirates + pool->count; pirate++) {
        pirate->walk_bytes = walk_to_take(pool, bytes);
        if (atomic_exchange(&pirate->parked, false))
            sem_post(&pirate->wake);
    }
}

static void wake_sleepers(const Pool *pool)
{
    for (size_t i = 0; pool_is_asleep(pool) && i < pool->count; i++)
        sem_post(&pool->pirates[i].wake);
}

void pool_assign(Pool *pool, const struct duty *duty, double load)
{
    for (size_t i = 0; i < pool->count; i++)
        pool->pirates[i].duty = duty;
    wake_sleepers(pool);
    pool->duty = duty;
    pool->duty_load = load;
    share_out_time(pool);
}

bool pool_is_asleep(const Pool *pool)
{
    return pool->duty && !pool->duty->step;
}

void pool_park(Pool *pool)
{
    for (size_t i = 0; i < pool->count; i++)
        pool->pirates[i].parked = true;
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

static struct inspection inspect_from_here(Pool *pool)
{
    const struct latency *latency = &pool->latency;
    struct inspection found = {.checked = latency->batch > 0 ? pool->count : 0};
    unsigned number = ++pool->inspections;
    for (size_t i = 0; i < pool->count; i++)
        pool->pirates[i].asked = number;
    wake_sleepers(pool);
    uint64_t asked_ns = monotonic_ns();
    for (struct pirate *pirate = pool->pirates; pirate < pool->pirates + pool->count; pirate++) {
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

/* Being there is not enough: a thread that is not pinned may move while it waits for an answer. */
static void go_home(const Pool *pool)
{
    if (pool->home_cpu >= 0)
        pin_to_cpu(pool->home_cpu);
}

struct inspection pool_inspect(Pool *pool)
{
    go_home(pool);
    return inspect_from_here(pool);
}

struct inspection pool_inspect_from(Pool *pool, int cpu)
{
    struct inspection found =
        pool->latency.batch && pin_to_cpu(cpu) ? inspect_from_here(pool) : (struct inspection){0};
    go_home(pool);
    return found;
}

bool pool_in_place(const Pool *pool, const struct inspection *inspection)
{
    return inspection->apart <= MOST_FAILED_CHECKS * inspection->checked &&
           (!inspection->same_core || pool->sibling);
}

void pool_accept_sibling(Pool *pool)
{
    pool->sibling = true;
}

struct inspection pool_reunite(Pool *pool, uint64_t budget_ns)
{
    /* A host chooses anew where a virtual CPU runs when it wakes, and leans to the waker's cache.
     * Some hosts move it after any sleep, others only after a long one. */
    static const unsigned PARK_US[] = {400, 400, 400, 1000, 400, 400, 400,  1000,
                                       400, 400, 400, 4000, 400, 400, 1000, 12000};
    uint64_t end_ns = monotonic_ns() + budget_ns;
    struct inspection found;
    bool together;
    do {
        pool_park(pool);
        g_usleep(PARK_US[pool->parkings++ % G_N_ELEMENTS(PARK_US)]);
        pool_take(pool, pool->taken_bytes);
        g_usleep(WAKING_US); /* rather than spin on the target's CPU */
        found = pool_inspect(pool);
        together = pool_in_place(pool, &found);
    } while (!together && monotonic_ns() < end_ns);
    if (together)
        pool->parkings = 0;
    return found;
}
