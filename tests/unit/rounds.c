/* How whole runs are spent, and how much of each is used. */
#include "pirate/run/rounds.h"

#include "pirate/pressure/bandwidth/bandits.h"
#include "pirate/sample/sampling.h"
#include "pirate/sample/sweep_plan.h"
#include "tests/support/check.h"
#include "tests/support/simulation.h"

#include <math.h>

enum { SIZES = 9 };

/* The steps of the next round's sizes, as digits. */
static const char *next_round(const struct simulation *first, const struct simulation *whole,
                              size_t runs_left)
{
    static char digits[SIZES + 1];
    struct conditions all = {SIZES};
    for (size_t i = 0; i < SIZES; i++)
        all.at[i] = cache_taken(i * SIMULATED_STEP_BYTES);
    g_autoptr(Curve) swept = simulate_curve(first, NULL);
    g_autoptr(Assessment) so_far = whole ? simulate_assessment(whole) : NULL;
    /* A simulation has even steps, so one with two sizes is made to stand for the two ends. */
    if (so_far && so_far->curve->count == 2)
        so_far->curve->points[1].condition = all.at[SIZES - 1];
    bool explores;
    struct conditions round = plan_round(
        &(struct round_request){&all, false, false, swept, so_far, 100, runs_left}, &explores);
    memset(digits, 0, sizeof digits);
    for (size_t i = 0; i < round.count; i++)
        digits[i] = (char)('0' + round.at[i].level / SIMULATED_STEP_BYTES);
    return digits;
}

static void it_begins_at_the_largest_size_that_was_held(void)
{
    struct simulation first = {.sizes = SIZES, .sweeps = 3};
    CU_ASSERT_STRING_EQUAL(next_round(&first, NULL, 100), "08");
    first.most_held_bytes = 5 * SIMULATED_STEP_BYTES;
    CU_ASSERT_STRING_EQUAL(next_round(&first, NULL, 100), "05");
}

static void a_size_between_two_is_tried_where_the_next_held_as_much(void)
{
    const struct geometry cache = {UINT64_C(16) * SIMULATED_STEP_BYTES, 32, 64};
    static const struct {
        double held_steps, chosen_steps;
    } cases[] = {{5.2, 5}, {5.55, 5.5}, {8, 8}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct conditions all = {SIZES};
        for (size_t step = 0; step < SIZES; step++)
            all.at[step] = cache_taken(step * SIMULATED_STEP_BYTES);
        for (int again = 0; again < 2; again++) {
            add_sizes_between(&all, &cache);
            CHECK_EQUAL(all.count, 2 * SIZES - 2);
        }
        g_autoptr(Curve) swept = simulate_curve(
            &(struct simulation){.sizes = SIZES,
                                 .sweeps = 3,
                                 .most_held_bytes = cases[i].held_steps * SIMULATED_STEP_BYTES},
            NULL);
        bool explores;
        struct conditions round = plan_round(
            &(struct round_request){&all, false, false, swept, NULL, 100, 100}, &explores);
        CHECK_EQUAL(round.at[round.count - 1].level, cases[i].chosen_steps * SIMULATED_STEP_BYTES);
    }
}

static void it_steps_down_from_a_size_that_slips(void)
{
    struct simulation first = {.sizes = SIZES, .sweeps = 3},
                      whole = {
                          .sizes = 2, .sweeps = 2, .whole_runs = true, .most_held_bytes = 1 << 20};
    CU_ASSERT_STRING_EQUAL(next_round(&first, &whole, 90), "01");
    whole.sizes = SIZES;
    whole.most_held_bytes = 6.5 * SIMULATED_STEP_BYTES;
    CU_ASSERT(g_str_has_suffix(next_round(&first, &whole, 90), "7"));
}

static void a_chosen_size_that_is_not_held_is_given_up(void)
{
    struct conditions all = {3,
                             {cache_taken(0), cache_taken(SIMULATED_STEP_BYTES),
                              cache_taken(UINT64_C(2) * SIMULATED_STEP_BYTES)}};
    struct simulation is = {.sizes = 3, .sweeps = 4, .most_held_bytes = SIMULATED_STEP_BYTES};
    g_autoptr(Curve) swept = simulate_curve(&is, NULL);
    is.whole_runs = true;
    g_autoptr(Assessment) so_far = simulate_assessment(&is);
    struct round_request request = {&all, true, false, swept, so_far, 100, 80};
    bool explores;
    CHECK_EQUAL(plan_round(&request, &explores).count, 2);
    request.runs_were_chosen = true;
    CHECK_EQUAL(plan_round(&request, &explores).count, 3);
}

static void it_fills_in_only_a_curve_that_rises_and_only_while_it_can(void)
{
    struct simulation first = {.sizes = SIZES, .sweeps = 3},
                      whole = {.sizes = 2, .sweeps = 4, .whole_runs = true, .noise = 0.01};
    CU_ASSERT_STRING_EQUAL(next_round(&first, &whole, 90), "08");
    whole.slowdown = 2;
    CU_ASSERT_STRING_EQUAL(next_round(&first, &whole, 90), "0248");
    CU_ASSERT_STRING_EQUAL(next_round(&first, &whole, 10), "08");
    /* The first run saw it lose cache at the first size already. */
    first = (struct simulation){.sizes = SIZES, .slowdown = 6, .working_set = 8 << 20};
    CU_ASSERT(g_str_has_prefix(next_round(&first, &whole, 90), "01"));
}

static void unasked_bandits_wait_for_a_sure_slowdown_with_an_open_cause(void)
{
    struct conditions all = {4,
                             {cache_taken(0), cache_taken(SIMULATED_STEP_BYTES),
                              bandwidth_taken(TOP_RATE_PERCENT), quiet_baseline()}};
    struct simulation is = {
        .sizes = 2, .sweeps = 4, .slowdown = 1.11, .rss_bytes = 512 << 20, .noise = 0.01};
    g_autoptr(Curve) swept = simulate_curve(&is, NULL);
    struct round_request request = {&all, .first = swept, .runs_in_all = 20, .runs_left = 20};
    bool explores;
    CHECK_EQUAL(plan_round(&request, &explores).count, 4);
    request.bandits_are_unasked = true;
    CHECK_EQUAL(plan_round(&request, &explores).count, 2);
    is.whole_runs = true;
    g_autoptr(Assessment) sure = simulate_assessment(&is);
    request.so_far = sure;
    CHECK_EQUAL(plan_round(&request, &explores).count, 4);
    is.slowdown = 1.05;
    g_autoptr(Assessment) unsure = simulate_assessment(&is);
    request.so_far = unsure;
    CHECK_EQUAL(plan_round(&request, &explores).count, 2);
}

static void runs_that_were_partly_out_of_reach_give_no_bias(void)
{
    enum { TRIALS = 200 };
    double errors = 0, covered = 0, used = 0;
    for (int seed = 1; seed <= TRIALS; seed++) {
        g_autoptr(Curve) curve = simulate_curve(&(struct simulation){.seed = seed,
                                                                     .sweeps = 12,
                                                                     .sizes = 2,
                                                                     .slowdown = 2,
                                                                     .noise = 0.05,
                                                                     .whole_runs = true,
                                                                     .spared = 0.8,
                                                                     .no_clock_test = true},
                                                NULL);
        const struct point *top = &curve->points[1];
        errors += top->slowdown.value / 2 - 1;
        covered += top->slowdown_low <= 2 && 2 <= top->slowdown_high;
        used += (double)top->samples / (double)(top->samples + top->rejected);
    }
    CHECK_NEAR(errors / TRIALS, 0, 0.01);
    CHECK_BETWEEN(covered / TRIALS, 0.9, 1);
    CHECK_BETWEEN(used / TRIALS, 0.95, 1);
}

static void visits_lengthen_for_slow_requests_unless_they_were_given(void)
{
    struct sampling chosen = complete_sampling((struct sampling){0}, 32 << 20, false, true),
                    given = complete_sampling((struct sampling){20000000}, 32 << 20, false, true);
    CHECK_EQUAL(period_for_requests(&chosen, chosen.period_ns, 1e6), 100e6);
    CHECK_EQUAL(period_for_requests(&chosen, chosen.period_ns, 30e6), 900e6);
    CHECK_EQUAL(period_for_requests(&chosen, chosen.period_ns, 30e9), 2700e6);
    CHECK_EQUAL(period_for_requests(&given, given.period_ns, 30e6), 20e6);
    CHECK_EQUAL(chosen.settle_ns, 20e6);
}

static void a_sweep_that_dwells_has_a_full_clock_test(void)
{
    CHECK_EQUAL(dwelling_pairs(11), 5);
    CHECK_EQUAL(clock_test_ns(7, 40000000, 0.5, true), 40e6);
    CHECK_EQUAL(clock_test_ns(7, 40000000, 0.5, false), 0);
}

CU_TestInfo TESTS[] = {TEST(it_begins_at_the_largest_size_that_was_held),
                       TEST(a_size_between_two_is_tried_where_the_next_held_as_much),
                       TEST(it_steps_down_from_a_size_that_slips),
                       TEST(a_chosen_size_that_is_not_held_is_given_up),
                       TEST(it_fills_in_only_a_curve_that_rises_and_only_while_it_can),
                       TEST(unasked_bandits_wait_for_a_sure_slowdown_with_an_open_cause),
                       TEST(runs_that_were_partly_out_of_reach_give_no_bias),
                       TEST(visits_lengthen_for_slow_requests_unless_they_were_given),
                       TEST(a_sweep_that_dwells_has_a_full_clock_test),
                       CU_TEST_INFO_NULL};
