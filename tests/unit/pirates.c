/* Real pirate threads, under a timer that tells of an imaginary cache. */
#include "analysis/samples/evidence.h"
#include "pirate/pressure/cache/cache.h"
#include "pirate/pressure/cache/tuning.h"
#include "tests/support/check.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

enum { CACHE_BYTES = 1536 << 10, HUGE_PAGE_BYTES = 2 << 20, KIB = 1024 };
static const double OWN_CORE = 10, SHARED = 50, MEMORY = 200, OTHER_CACHE = 500; /* ticks a load */

static struct {
    _Atomic(Pool *) pool;
    atomic_size_t holds_bytes[KERNEL_COUNT];
    unsigned apart_for; /* inspections */
    unsigned lost_tokens, tokens_seen;
    bool same_core, coarse;
    cpu_set_t elsewhere; /* under another cache */
    const void *flushed[TOKEN_COUNT];
    size_t flushes;
} world;

static void flush(const void *line)
{
    world.flushed[world.flushes++ % TOKEN_COUNT] = line;
}

static double time_token(const char *line)
{
    bool pushed_out = (uintptr_t)line % 4096 < 1024;
    for (size_t i = 0; i < TOKEN_COUNT; i++)
        if (world.flushed[i] == line) {
            world.flushed[i] = NULL;
            return MEMORY;
        }
    if (!world.pool)
        return pushed_out ? SHARED : OWN_CORE;
    if (!pushed_out)
        return world.same_core ? OWN_CORE : SHARED;
    if (CPU_ISSET(sched_getcpu(), &world.elsewhere))
        return OTHER_CACHE;
    size_t place = world.tokens_seen++ % TOKEN_COUNT;
    if (world.apart_for == 0)
        return place < world.lost_tokens ? MEMORY : SHARED;
    world.apart_for -= place == TOKEN_COUNT - 1;
    return OTHER_CACHE;
}

static double time_own_line(const char *line)
{
    size_t holds_bytes = world.holds_bytes[pool_kernel(world.pool) - KERNELS];
    return (uintptr_t)line % HUGE_PAGE_BYTES < holds_bytes ? SHARED : MEMORY;
}

static double time_chain(char *const *lines, size_t count)
{
    double ticks = 0;
    for (size_t i = 0; i < count; i++)
        ticks += gettid() == getpid() ? time_token(lines[i]) : time_own_line(lines[i]);
    return gettid() == getpid() && world.coarse && count == 1 ? 0 : ticks;
}

static struct placement placement;
static cpu_set_t target; /* empty in most tests, so that this thread stays where it is */

static Pool *start(size_t holds_bytes, bool coarse)
{
    static const struct load_timer timer = {time_chain, flush};
    g_autoptr(Topology) topology = topology_load(NULL);
    memset(&world, 0, sizeof world);
    world.coarse = coarse;
    for (size_t i = 0; i < KERNEL_COUNT; i++)
        world.holds_bytes[i] = holds_bytes;
    placement = (struct placement){.cache = {CACHE_BYTES, 12, 64}, .private_bytes = 64 << 10};
    CPU_SET(cpus_first(topology_available(topology)), &placement.pirates);
    placement.target = target;
    world.pool = pool_start(topology, &placement, 0, &timer, TIMING_AUTO, NULL);
    return world.pool;
}

/* One window, as the analysis judges it. */
static enum finding_kind judge_window(Pressure *cache, uint64_t bytes, int inspections,
                                      double *held_bytes)
{
    struct pressures pressures = {{cache}};
    PerfCtrSample sample = {.has_size = true, .size = bytes};
    PerfCtrDump frame = {
        .t_sample = &sample, .p_sample = (PerfCtrSample *[]){&sample}, .n_p_sample = 1};
    PerfHeader header = {.t_setup = &(PerfHeader__TargetSetup){.n_ctr = 0},
                         .p_setup = &(PerfHeader__PirateSetup){.sibling = false}};
    struct counter_roles roles = counter_roles(&header);
    pressures_apply(&pressures, cache_taken(bytes));
    pressures_note(&pressures, WINDOW_OPENS);
    pressures_apply(&pressures, cache_taken(bytes)); /* as a whole run does */
    for (int i = 0; i < inspections; i++)
        pressures_inspect(&pressures);
    pressures_note(&pressures, WINDOW_CLOSES);
    pressures_testify(&pressures, &frame);
    frame.pirate_lost_ns = 0; /* it shares a real CPU with other tests */
    *held_bytes = sample_held_bytes(&header, &frame);
    return sample_fault(&header, &roles, &frame);
}

static Pressure *start_pressure(size_t holds_bytes, bool coarse)
{
    static const struct event_set no_events;
    return cache_pressure_start(start(holds_bytes, coarse), &no_events, NULL);
}

static void each_loading_kernel_touches_every_line(void)
{
    /* With a page for a line, the kernel's page tables show each touch. 37 fits no unrolling. */
    enum { LINES = 37, PAGES = LINES + 2 };
    size_t page = getpagesize(), loading = 0;
    for (const struct kernel *kernel = KERNELS; kernel < KERNELS + KERNEL_COUNT; kernel++) {
        unsigned char touched[PAGES];
        char *data = mmap(NULL, PAGES * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        madvise(data, PAGES * page, MADV_NOHUGEPAGE);
        kernel->walk(data + page, LINES, page);
        CU_ASSERT(mincore(data, PAGES * page, touched) == 0);
        for (size_t i = 0; i < PAGES; i++)
            CHECK_EQUAL(touched[i] & 1, !kernel->never_waits && i >= 1 && i <= LINES);
        loading += !kernel->never_waits;
        munmap(data, PAGES * page);
    }
    CHECK_EQUAL(loading, 3);
}

static atomic_size_t furthest_line;

static void note_how_far(const char *from, size_t lines, size_t line_bytes)
{
    furthest_line = MAX(furthest_line, (uintptr_t)from % HUGE_PAGE_BYTES / line_bytes + lines);
}

static void the_baseline_is_walked_and_is_no_size_to_hold(void)
{
    static const struct kernel noting = {"noting", note_how_far};
    Pool *pool = start(CACHE_BYTES, false);
    pool_set_baseline(pool, 100 << 10);
    pool_keep_to_kernel(pool, &noting);
    for (int chunk = 0; chunk < 4; chunk++) /* one at least between two answers */
        CHECK_EQUAL(pool_inspect(pool).probes, 0);
    pool_stop(pool);
    CHECK_EQUAL(furthest_line * 64, 100 << 10);
}

static void what_is_held_is_found_by_single_loads_and_by_batches(void)
{
    for (int coarse = 0; coarse <= 1; coarse++) {
        Pressure *cache = start_pressure(600 << 10, coarse);
        double held_bytes;
        CHECK_EQUAL(pool_latency(world.pool)->batch, coarse ? TOKEN_COUNT : 1);
        CHECK_EQUAL(judge_window(cache, 400 << 10, 1, &held_bytes), FINDING_NONE);
        CHECK_EQUAL(held_bytes / KIB, 400);
        CHECK_EQUAL(judge_window(cache, 1200 << 10, 32, &held_bytes), FINDING_NONE);
        CHECK_NEAR(held_bytes / KIB, 600, 40);
        cache->does->stop(cache);
    }
}

static void a_pirate_elsewhere_spoils_its_window_and_the_next(void)
{
    Pressure *cache = start_pressure(CACHE_BYTES, false);
    double held_bytes;
    world.apart_for = 1;
    CHECK_EQUAL(judge_window(cache, 4096, 1, &held_bytes), FINDING_APART);
    CHECK_EQUAL(judge_window(cache, 4096, 1, &held_bytes), FINDING_APART);
    CHECK_EQUAL(judge_window(cache, 4096, 1, &held_bytes), FINDING_NONE);
    world.lost_tokens = TOKEN_COUNT * 2 / 3; /* as a Xeon loses them */
    CHECK_EQUAL(judge_window(cache, 4096, 1, &held_bytes), FINDING_NONE);
    world.same_core = true;
    CHECK_EQUAL(judge_window(cache, 4096, 1, &held_bytes), FINDING_SAME_CORE);
    CU_ASSERT_FALSE(cache->does->inspect(cache));
    pool_accept_sibling(world.pool);
    CU_ASSERT(cache->does->inspect(cache));
    cache->does->stop(cache);
}

static void each_cpu_of_the_target_is_checked(void)
{
    uint32_t cpus[CPU_SETSIZE];
    sched_getaffinity(0, sizeof target, &target);
    size_t count = cpus_list(&target, cpus);
    Pressure *cache = start_pressure(CACHE_BYTES, false);
    if (count > 1)
        CPU_SET(cpus[count - 1], &world.elsewhere);
    else
        printf("[skipped in part: it needs two CPUs] ");
    cache_pressure_check_cpus(cache, &target);
    PerfCtrDump frame = {.t_sample = &(PerfCtrSample){.has_size = true}};
    cache->does->note(cache, WINDOW_OPENS);
    for (size_t i = 0; i < 3 * (count - 1); i++)
        CU_ASSERT(cache->does->inspect(cache) && sched_getcpu() == (int)cpus[0]);
    cache->does->testify(cache, &frame);
    CHECK_EQUAL(frame.n_other_cpus_checks, count - 1);
    for (size_t i = 0; i < frame.n_other_cpus_checks; i++) {
        CHECK_EQUAL(frame.other_cpus_checks[i], 3);
        CHECK_EQUAL(frame.other_cpus_apart[i], i + 2 == count ? 3 : 0);
    }
    cache->does->stop(cache);
    sched_setaffinity(0, sizeof target, &target);
    CPU_ZERO(&target);
}

static void reuniting_goes_on_until_it_works_or_time_is_up(void)
{
    Pressure *cache = start_pressure(CACHE_BYTES, false);
    double held_bytes;
    world.apart_for = 5;
    CU_ASSERT_FALSE(cache->does->regroup(cache, 0));
    CHECK_EQUAL(world.apart_for, 4);
    CU_ASSERT(cache->does->regroup(cache, UINT64_MAX / 2));
    CHECK_EQUAL(world.tokens_seen, 6 * TOKEN_COUNT);
    CHECK_EQUAL(judge_window(cache, 4096, 1, &held_bytes), FINDING_NONE);
    cache->does->stop(cache);
}

static void the_capacity_is_that_of_the_best_loop(void)
{
    Pool *pool = start(400 << 10, false);
    world.holds_bytes[KERNEL_BRISK] = 700 << 10;
    CHECK_NEAR((double)measure_capacity(pool, &placement, CACHE_BYTES) / KIB, 700, 60);
    pool_keep_to_kernel(pool, &KERNELS[KERNEL_PACED]);
    CHECK_NEAR((double)measure_capacity(pool, &placement, CACHE_BYTES) / KIB, 400, 40);
    pool_stop(pool);
}

static void each_size_gets_the_loop_that_holds_most_of_it(void)
{
    Pressure *cache = start_pressure(400 << 10, false);
    double held_bytes;
    for (enum kernel_id best = KERNEL_BRISK; best >= KERNEL_PACED; best--) {
        world.holds_bytes[KERNEL_PACED] = world.holds_bytes[KERNEL_BRISK] = 100 << 10;
        world.holds_bytes[best] = 900 << 10;
        double large_bytes = 0;
        for (int visit = 0; visit < 120; visit++) {
            judge_window(cache, 300 << 10, 1, &held_bytes);
            CHECK_EQUAL(held_bytes / KIB, 300);
            judge_window(cache, 800 << 10, 1, &held_bytes);
            large_bytes += visit >= 100 ? held_bytes / 20 : 0;
        }
        CHECK_BETWEEN(large_bytes / KIB, 760, 800.1);
    }
    cache->does->stop(cache);
}

CU_TestInfo TESTS[] = {TEST(each_loading_kernel_touches_every_line),
                       TEST(the_baseline_is_walked_and_is_no_size_to_hold),
                       TEST(what_is_held_is_found_by_single_loads_and_by_batches),
                       TEST(a_pirate_elsewhere_spoils_its_window_and_the_next),
                       TEST(each_cpu_of_the_target_is_checked),
                       TEST(reuniting_goes_on_until_it_works_or_time_is_up),
                       TEST(the_capacity_is_that_of_the_best_loop),
                       TEST(each_size_gets_the_loop_that_holds_most_of_it),
                       CU_TEST_INFO_NULL};
