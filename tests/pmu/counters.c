/* Exact counts on the counter layer. It needs one CPU whose PMU counts exactly, as QEMU's does. */
#include "analysis/samples/evidence.h"
#include "pirate/counters/backend.h"
#include "pirate/counters/trial.h"
#include "tests/support/check.h"

#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TURNS = 1000000, LOOP = 2 * TURNS, OVERHEAD = 20000, GENERAL_COUNTERS = 6 };

static void loop(uint64_t turns)
{
#ifdef __aarch64__
    __asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(turns) : : "cc");
#else
    __asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
#endif
}

/* So many counters of user instructions, in one group. */
static const struct event_set *instructions(size_t count)
{
    static struct event_set sets[MAX_COUNTERS];
    sets[count] = (struct event_set){count, 1, .members = {(UINT64_C(1) << count) - 1}};
    for (size_t i = 0; i < count; i++)
        sets[count].events[i] = event_of(&(struct pmu){0}, "instructions", ROLE__INSTRUCTIONS,
                                         PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS);
    return &sets[count];
}

static Counters *count_self(const struct event_set *set, struct counting counting)
{
    Counters *counters = counters_open(set, &(pid_t){0}, 1, counting);
    g_assert(counters);
    return counters;
}

static PerfCtrSample measure(Counters *counters, void (*work)(uint64_t), uint64_t turns)
{
    static uint64_t counts[MAX_COUNTERS];
    struct counter_reading before, after;
    PerfCtrSample sample = {.n_ctr = MAX_COUNTERS, .ctr = counts};
    counters_read(counters, 0, &before);
    work(turns);
    counters_read(counters, 0, &after);
    counters_subtract(&before, &after, &sample);
    return sample;
}

static void a_known_loop_counts_exactly(void)
{
    g_autoptr(Counters) counters = count_self(instructions(1), (struct counting){0});
    measure(counters, loop, 1);
    uint64_t once = measure(counters, loop, TURNS).ctr[0];
    CHECK_BETWEEN(once, LOOP, LOOP + OVERHEAD);
    CHECK_EQUAL(measure(counters, loop, UINT64_C(3) * TURNS).ctr[0] - once, 2 * LOOP);
}

static void *loop_in_thread(void *turns)
{
    loop(*(uint64_t *)turns);
    return NULL;
}

static void loop_in_thread_and_child(uint64_t turns)
{
    pthread_t thread;
    pthread_create(&thread, NULL, loop_in_thread, &turns);
    pthread_join(thread, NULL);
    if (fork() == 0) {
        loop(turns);
        _exit(0);
    }
    wait(NULL);
}

static void threads_and_children_inherit(void)
{
    g_autoptr(Counters) all = count_self(instructions(1), (struct counting){.inherit = true});
    g_autoptr(Counters) alone = count_self(instructions(1), (struct counting){0});
    CHECK_BETWEEN(measure(all, loop_in_thread_and_child, TURNS).ctr[0], 2 * LOOP,
                  2 * LOOP + OVERHEAD);
    CHECK_BETWEEN(measure(alone, loop_in_thread_and_child, TURNS).ctr[0], 1, OVERHEAD);
}

static volatile sig_atomic_t overflows;

static void count_overflow(G_GNUC_UNUSED int signal)
{
    overflows++;
}

static void overflows_signal_once_a_period(void)
{
    signal(SIGIO, count_overflow);
    g_autoptr(Counters) counters = count_self(
        instructions(1), (struct counting){.inherit = true, .signal_every = UINT64_C(10) * LOOP});
    loop(UINT64_C(105) * TURNS);
    CU_ASSERT_PTR_NOT_NULL(counters);
    CHECK_EQUAL(overflows, 10);
}

static void groups_that_cannot_run_are_caught(void)
{
    const struct event_set *crowded = instructions(GENERAL_COUNTERS + 1),
                           *refused = instructions(GENERAL_COUNTERS + 2);
    g_autofree char *never_runs = try_group(crowded, crowded->members[0]);
    g_autofree char *never_opens = try_group(refused, refused->members[0]);
    CHECK_HAS(never_runs, "never run");
    CHECK_HAS(never_opens, "Invalid argument");
    CU_ASSERT_PTR_NULL(try_group(crowded, crowded->members[0] >> 1));
}

static void multiplexing_is_flagged_and_scaled(void)
{
    g_autoptr(Counters) rival = count_self(instructions(4), (struct counting){0});
    g_autoptr(Counters) counters = count_self(instructions(4), (struct counting){0});
    PerfCtrSample sample = measure(counters, loop, UINT64_C(100) * TURNS);
    CU_ASSERT(rival && sample_multiplexed(&sample));
    CHECK_NEAR(sample.ctr[0], 100.0 * LOOP, 5.0 * LOOP);
}

static void groups_take_turns_each_with_the_work(void)
{
    /* Events that this PMU takes, and that differ. */
    static char *names[] = {"raw:0x08",    "raw:0x11",    "raw:0x00",   "raw:0x10008",
                            "raw:0x20008", "raw:0x30008", "raw:0x40008"};
    static struct counter_plan plan;
    g_autoptr(Topology) topology = topology_load(NULL);
    struct counter_request request = {BACKEND_HARDWARE,
                                      &(GPtrArray){(void **)names, G_N_ELEMENTS(names)}};
    CU_ASSERT_FATAL(plan_counters(topology, &request, 0, 0, &plan, NULL));
    CHECK_EQUAL(plan.target.groups, 2);
    g_autoptr(Counters) counters = count_self(&plan.target, (struct counting){0});
    uint64_t counted = 0;
    for (size_t group = 0; group < plan.target.groups; group++, counters_rotate(counters)) {
        PerfCtrSample sample = measure(counters, loop, TURNS);
        CHECK_BETWEEN(sample.ctr[0], LOOP, 1.2 * LOOP);
        CU_ASSERT(!sample_multiplexed(&sample) && ~sample.uncounted == plan.target.members[group]);
        counted |= ~sample.uncounted;
        g_autoptr(Counters) of_a_round =
            count_self(&plan.target, (struct counting){.turn = 2 + group});
        CHECK_EQUAL(~measure(of_a_round, loop, UINT64_C(100) * TURNS).uncounted,
                    plan.target.members[group]);
    }
    CHECK_EQUAL(counted, (UINT64_C(1) << plan.target.count) - 1);
    counter_plan_clear(&plan);
}

CU_TestInfo TESTS[] = {
    TEST(a_known_loop_counts_exactly),
    TEST(threads_and_children_inherit),
    TEST(overflows_signal_once_a_period),
    TEST(groups_that_cannot_run_are_caught),
    TEST(multiplexing_is_flagged_and_scaled),
    TEST(groups_take_turns_each_with_the_work),
    CU_TEST_INFO_NULL,
};
