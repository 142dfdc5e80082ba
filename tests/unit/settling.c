#include "analysis/samples/settling.h"

#include "pirate/pressure/pressure.h"
#include "pirate/sample/sampling.h"
#include "tests/support/check.h"

enum { SIZES = 8, SWEEPS = 50 };

/* A target whose cost follows the size with a lag. Returns the settling that it ends with. */
static double settle_for(double lag_ns, double slowdown, uint32_t seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    struct settling_test test = {.settle_ns = 5000000};
    struct conditions order = {0};
    for (; order.count < SIZES; order.count++)
        order.at[order.count] = cache_taken(order.count);
    double lost = 0, previous = 0;
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        shuffle_conditions(&order, random);
        for (size_t i = 0; i < SIZES; i++) {
            double share = (double)order.at[i].level / (SIZES - 1.0);
            lost =
                fmax(share, share + (lost - share) * exp(-((double)test.settle_ns + 7e6) / lag_ns));
            double cost = (1 + (slowdown - 1) * lost) * g_rand_double_range(random, 0.95, 1.05);
            settling_add_visit(&test, order.at[i].level, previous, cost);
            if (share == 0 && sweep % 3 == 0) {
                lost *= exp(-fmax(80e6, 4 * (double)test.settle_ns) / lag_ns);
                settling_add_linger(&test, 1 + (slowdown - 1) * lost);
            }
            previous = share;
        }
        settling_set_time(
            &test, next_settle_ns(&(struct sampling){0}, test.settle_ns, settling_judge(&test)));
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

CU_TestInfo TESTS[] = {TEST(a_quick_target_keeps_short_visits),
                       TEST(a_slow_refill_makes_settling_grow),
                       TEST(a_refill_of_many_visits_is_found), CU_TEST_INFO_NULL};
