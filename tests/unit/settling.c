#include "analysis/samples/settling.h"

#include "pirate/run/repeats.h"
#include "tests/support/check.h"

enum { SIZES = 8, SWEEPS = 50 };

/* A target whose cost follows the size with a lag. Returns the settling that it ends with. */
static double settle_for(double lag_ns, double slowdown, uint32_t seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    struct settling_test test = {.settle_ns = 5000000, .may_grow = true};
    struct sizes order = {SIZES, {0, 1, 2, 3, 4, 5, 6, 7}};
    double lost = 0, previous = 0;
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        shuffle_sizes(&order, random);
        for (size_t i = 0; i < SIZES; i++) {
            double share = order.bytes[i] / (SIZES - 1.0);
            lost =
                fmax(share, share + (lost - share) * exp(-((double)test.settle_ns + 7e6) / lag_ns));
            double cost = (1 + (slowdown - 1) * lost) * g_rand_double_range(random, 0.95, 1.05);
            settling_add_visit(&test, WORK_PROGRESS, order.bytes[i], previous, cost);
            if (share == 0 && sweep % 3 == 0) {
                lost *= exp(-fmax(80e6, 4 * (double)test.settle_ns) / lag_ns);
                settling_add_linger(&test, 1 + (slowdown - 1) * lost);
            }
            previous = share;
        }
        settling_adapt(&test);
    }
    return (double)test.settle_ns;
}

static void a_quick_target_keeps_short_visits(void)
{
    for (uint32_t seed = 0; seed < 20; seed++)
        CHECK_EQUAL(settle_for(1e6, 3, seed), 5e6);
}

static void a_slow_refill_makes_settling_grow(void)
{
    for (uint32_t seed = 0; seed < 20; seed++)
        CHECK_BETWEEN(settle_for(20e6, 3, seed), 45e6, 135e6);
}

static void a_refill_of_many_visits_is_found(void)
{
    for (uint32_t seed = 0; seed < 20; seed++)
        CHECK_BETWEEN(settle_for(300e6, 1.5, seed), 15e6, 500e6);
}

static void only_a_benchmark_is_repeated(void)
{
    const struct behaviour busy = {
        .elapsed_ns = 1000000000, .cpu_ns = 990000000, .written_bytes = 4096};
    struct behaviour other = busy;
    CU_ASSERT_PTR_NULL(unlike_a_benchmark(&busy));
    CU_ASSERT_FALSE(is_idle_or_instant(&busy));
    other.cpu_ns /= 4;
    CHECK_HAS(unlike_a_benchmark(&other), "busy");
    other.written_bytes = 1 << 20;
    CHECK_HAS(unlike_a_benchmark(&other), "disk");
    other.read_pipe = true;
    CHECK_HAS(unlike_a_benchmark(&other), "pipe");
    other.cpu_ns = 2000000;
    CU_ASSERT(is_idle_or_instant(&other));
}

CU_TestInfo TESTS[] = {
    TEST(a_quick_target_keeps_short_visits), TEST(a_slow_refill_makes_settling_grow),
    TEST(a_refill_of_many_visits_is_found), TEST(only_a_benchmark_is_repeated), CU_TEST_INFO_NULL};
