#include "analysis/causes/functions.h"
#include "base/statistics.h"
#include "tests/support/check.h"
#include "tests/support/simulation.h"

static const struct point *top(const Curve *curve)
{
    return &curve->points[curve->count - 1];
}

static void student_t_matches_the_tables(void)
{
    CHECK_NEAR(student_t(0.05, 1), 12.706, 0.001);
    CHECK_NEAR(student_t(0.05, 2), 4.303, 0.001);
    CHECK_NEAR(student_t(0.01, 5), 4.032, 0.001);
    CHECK_NEAR(student_t(0.05, 30), 2.042, 0.001);
}

static void check_coverage(struct simulation simulation, double widest)
{
    enum { RECORDINGS = 100 };
    struct moments covered = {0}, width = {0};
    for (int seed = 0; seed < RECORDINGS; seed++) {
        double truth[SIMULATED_SIZES];
        simulation.seed = seed;
        g_autoptr(Curve) curve = simulate_curve(&simulation, truth);
        for (size_t i = 1; i < (simulation.sizes ? simulation.sizes : SIMULATED_SIZES); i++) {
            const struct point *point = &curve->points[i];
            moments_add(&covered,
                        point->slowdown_low <= truth[i] && truth[i] <= point->slowdown_high);
            moments_add(&width, point->slowdown_high / point->slowdown_low - 1);
        }
    }
    printf("[covered %.1f%%, width %.1f%%] ", 100 * covered.mean, 100 * width.mean);
    CHECK_BETWEEN(covered.mean, 0.9, 1);
    CHECK_BETWEEN(width.mean, 0, widest);
}

static void intervals_cover_with_noise(void)
{
    check_coverage((struct simulation){.slowdown = 1.5, .noise = 0.1}, 0.1);
}

static void intervals_cover_with_few_sweeps(void)
{
    check_coverage((struct simulation){.slowdown = 1.5, .noise = 0.1, .sweeps = 6}, 0.5);
}

static void intervals_cover_with_drift_and_outliers(void)
{
    check_coverage(
        (struct simulation){.slowdown = 2, .noise = 0.05, .drift = 0.4, .outliers = 0.03}, 0.15);
}

static void intervals_cover_with_unequal_phases(void)
{
    check_coverage(
        (struct simulation){.slowdown = 5, .noise = 0.05, .sweeps = 100, .phase_sweeps = 8}, 0.45);
}

static void intervals_cover_with_everything(void)
{
    check_coverage((struct simulation){.slowdown = 3,
                                       .other_slowdown = 1.2,
                                       .noise = 0.1,
                                       .drift = 0.3,
                                       .outliers = 0.02,
                                       .sweeps = 100,
                                       .phase_sweeps = 10,
                                       .apart = 0.1},
                   0.35);
}

static void intervals_cover_when_the_slowdown_itself_wanders(void)
{
    for (int sweeps = 4; sweeps <= 8; sweeps *= 2)
        check_coverage((struct simulation){.slowdown = 3,
                                           .noise = 0.05,
                                           .sweeps = 160,
                                           .lasting_noise = 0.3,
                                           .lasting_sweeps = sweeps},
                       0.45);
}

static int times_surely_slowed(struct simulation simulation)
{
    int times = 0;
    for (simulation.seed = 0; simulation.seed < 100; simulation.seed++) {
        g_autoptr(Curve) curve = simulate_curve(&simulation, NULL);
        times += top(curve)->slowdown_low > NOTICEABLE_SLOWDOWN;
    }
    printf("[sure %d times] ", times);
    return times;
}

static void adjacent_visits_show_a_slowdown_through_jumps_in_cost(void)
{
    struct simulation jumpy = {.slowdown = 1.12, .noise = 0.02, .jumps = 0.05, .sweeps = 100};
    CHECK_BETWEEN(times_surely_slowed(jumpy), 90, 100);
    check_coverage(jumpy, 0.3);
    jumpy.slowdown = 1.045;
    CHECK_BETWEEN(times_surely_slowed(jumpy), 0, 2);
}

static void the_usual_slowdown_counts_a_phase_that_needs_no_cache(void)
{
    struct simulation phases = {.slowdown = 1.08,
                                .other_slowdown = 1,
                                .phase_sweeps = 10,
                                .noise = 0.005,
                                .jumps = 0.05,
                                .sweeps = 100};
    CHECK_BETWEEN(times_surely_slowed(phases), 0, 2);
    check_coverage(phases, 0.3);
}

static void the_usual_slowdown_hides_no_rare_phase(void)
{
    for (int seed = 0; seed < 30; seed++) {
        g_autoptr(Curve) curve = simulate_curve(&(struct simulation){.seed = seed,
                                                                     .slowdown = 1.07,
                                                                     .noise = 0.01,
                                                                     .jumps = 0.1,
                                                                     .sweeps = 100,
                                                                     .burst_at = 0.5,
                                                                     .burst_share = 0.04,
                                                                     .burst_slowdown = 4},
                                                NULL);
        struct estimate whole;
        estimate_slowdowns(&curve->series->blocks[curve->work], curve->series->baseline_of,
                           curve->work, &whole);
        for (size_t i = 1; i < curve->series->conditions; i++) {
            CU_ASSERT(curve->estimate.at[i].value >= whole.at[i].value);
            CHECK_NEAR(slowdown_bound(curve->estimate.at[i], INTERVAL_MISS, +1),
                       slowdown_bound(whole.at[i], INTERVAL_MISS, +1), 1e-9);
        }
    }
}

static void adjacent_pairs_stay_few_and_span_the_job(void)
{
    enum { VISITS = 5 * MOST_ADJACENT_PAIRS };
    struct adjacent_visits visits = {0};
    for (int visit = 0; visit < VISITS; visit++)
        adjacent_add(&visits, visit % 2, (struct cell){1, visit % 2 ? 1 : 2}, visit);
    const struct adjacent_pair *pairs = (const struct adjacent_pair *)visits.pairs->data;
    size_t count = visits.pairs->len;
    CHECK_BETWEEN(count, MOST_ADJACENT_PAIRS / 2.0, MOST_ADJACENT_PAIRS);
    for (size_t i = 0; i < count; i++) {
        CHECK_NEAR(pairs[i].log_slowdown, M_LN2, 1e-6);
        CHECK_NEAR(pairs[i].cost_before, (double)i * VISITS / (double)count, 8);
    }
    adjacent_clear(&visits);
}

static void intervals_cover_for_whole_runs(void)
{
    check_coverage(
        (struct simulation){.slowdown = 1.3, .noise = 0.1, .whole_runs = true, .sweeps = 8}, 0.3);
}

static void a_core_that_changes_speed_widens_no_interval(void)
{
    struct simulation shared = {.slowdown = 1.1, .noise = 0.03, .core_noise = 0.2, .core_slope = 1};
    check_coverage(shared, 0.03);
    CHECK_BETWEEN(times_surely_slowed(shared), 95, 100);
    shared.slowdown = 1.048;
    CHECK_BETWEEN(times_surely_slowed(shared), 0, 3);
}

static void intervals_cover_for_few_whole_runs_on_such_a_core(void)
{
    const double WIDEST[] = {[3] = 0.3, [4] = 0.2, [5] = 0.15, [6] = 0.12};
    for (unsigned rounds = 3; rounds < G_N_ELEMENTS(WIDEST); rounds++)
        for (unsigned sizes = 2; sizes <= SIMULATED_SIZES; sizes += 3)
            check_coverage((struct simulation){.slowdown = 1.1,
                                               .noise = 0.03,
                                               .core_noise = 0.15,
                                               .core_slope = 1.3,
                                               .whole_runs = true,
                                               .sweeps = rounds,
                                               .sizes = sizes},
                           WIDEST[rounds]);
}

static void time_out_of_reach_is_taken_out_at_its_own_core_speed(void)
{
    check_coverage((struct simulation){.slowdown = 1.2,
                                       .noise = 0.01,
                                       .core_noise = 0.2,
                                       .core_slope = 1,
                                       .whole_runs = true,
                                       .sweeps = 12,
                                       .spared = 0.8},
                   0.08);
}

static void a_cost_that_ignores_the_core_is_left_alone(void)
{
    int allowed_for = 0;
    for (int seed = 0; seed < 200; seed++) {
        g_autoptr(Curve) curve = simulate_curve(&(struct simulation){.seed = seed,
                                                                     .slowdown = 1.2,
                                                                     .noise = 0.1,
                                                                     .core_noise = 0.2,
                                                                     .whole_runs = seed % 2,
                                                                     .sweeps = 8},
                                                NULL);
        allowed_for += curve->estimate.at_equal_core_speed;
    }
    CHECK_BETWEEN(allowed_for, 0, 12);
}

static void a_core_that_the_pressure_slows_is_part_of_the_slowdown(void)
{
    struct simulation simulation = {.slowdown = 1.5,
                                    .neighbour = 1.5,
                                    .bandit = 1.5,
                                    .noise = 0.01,
                                    .core_noise = 0.05,
                                    .core_slope = 1,
                                    .pressure_slows_core = true};
    g_autoptr(Curve) beside = simulate_curve(&simulation, NULL);
    CU_ASSERT(beside->estimate.at_equal_core_speed);
    CHECK_NEAR(curve_points_of(beside, PRESSURE_NEIGHBOUR).begin->slowdown.value, 1.5, 0.05);
    CHECK_NEAR(hardest_point(curve_points_of(beside, PRESSURE_BANDWIDTH))->slowdown.value, 1.5,
               0.05);
    CHECK_BETWEEN(1.5, top(beside)->slowdown_low, top(beside)->slowdown_high);
    simulation.sibling = true;
    g_autoptr(Curve) on_one_core = simulate_curve(&simulation, NULL);
    CHECK_NEAR(top(on_one_core)->slowdown.value, 1.5, 0.05);
    simulation.sibling = false;
    simulation.cpus = 2;
    g_autoptr(Curve) on_two_cpus = simulate_curve(&simulation, NULL);
    CHECK_NEAR(top(on_two_cpus)->slowdown.value, 1.5, 0.05);
}

static void intervals_cover_with_coarse_work(void)
{
    /* Half a unit in a window, at the largest size. */
    check_coverage((struct simulation){.slowdown = 6, .cost_ns = 5e6, .sweeps = 200}, 0.3);
}

static void phases_count_by_their_work(void)
{
    /* Visits of equal time would say about 2. */
    g_autoptr(Curve) curve = simulate_curve(
        &(struct simulation){
            .slowdown = 5, .sweeps = 2000, .phase_sweeps = 130, .no_clock_test = true},
        NULL);
    CHECK_NEAR(top(curve)->slowdown.value, 3, 0.2);
}

static void a_read_at_start_up_is_left_out(void)
{
    g_autoptr(Curve) curve = simulate_curve(
        &(struct simulation){.slowdown = 1.5, .by_io = true, .start_up_read = 6}, NULL);
    CHECK_EQUAL(curve->work, WORK_READ);
    CHECK_NEAR(top(curve)->slowdown.value, 1.5, 0.001);
    CHECK_NEAR(curve->points[0].cost_per_work, 1000, 1);
}

static void bursts_are_no_work(void)
{
    g_autoptr(Curve) curve =
        simulate_curve(&(struct simulation){.slowdown = 1.5, .by_io = true, .bursts = true}, NULL);
    CHECK_EQUAL(curve->work, WORK_NONE);
    CU_ASSERT(isnan(top(curve)->slowdown.value));
}

static void counters_give_their_ratios(void)
{
    g_autoptr(Curve) curve =
        simulate_curve(&(struct simulation){.slowdown = 2, .hardware = true}, NULL);
    CHECK_EQUAL(curve->work, WORK_INSTRUCTIONS);
    CHECK_NEAR(curve->points[0].cpi, 3, 0.001);
    CHECK_NEAR(top(curve)->cpi, 6, 0.001);
    CHECK_NEAR(top(curve)->miss_ratio, 0.02, 1e-6);
    CHECK_NEAR(top(curve)->mpki, 2, 1e-4);
    CHECK_NEAR(top(curve)->traffic_gb_per_s, 0.064, 1e-5);
    CHECK_NEAR(top(curve)->work_per_second, 5e8, 1e3);
    CU_ASSERT(isnan(top(curve)->fetch_ratio));
}

static void each_region_has_its_curve(void)
{
    g_autoptr(Curve) all =
        simulate_curve(&(struct simulation){.slowdown = 2, .regions = true}, NULL);
    g_autoptr(Curve) hungry =
        curve_read(all->reader, &(struct analysis_options){.region = "hungry"}, NULL);
    g_autoptr(Curve) calm =
        curve_read(all->reader, &(struct analysis_options){.region = "arithmetic"}, NULL);
    CHECK_NEAR(top(all)->slowdown.value, 2, 0.001);
    CHECK_NEAR(top(hungry)->slowdown.value, 3, 0.001);
    CHECK_NEAR(top(calm)->slowdown.value, 1, 0.001);
}

static void the_hungry_function_tops_the_ranking(void)
{
    g_autoptr(Curve) curve =
        simulate_curve(&(struct simulation){.slowdown = 2, .functions = true, .sweeps = 200}, NULL);
    g_autoptr(Ranking) ranking = rank_functions(curve, NULL);
    const struct function_gain *gains = (struct function_gain *)ranking->functions->data;
    CHECK_HAS(gains[0].name, "hungry");
    CHECK_NEAR(gains[0].gain_ns, 867, 15); /* 6 and 8 MiB, pooled by their work */
    CHECK_NEAR(gains[1].gain_ns, 0, gains[1].margin_ns);
    CHECK_BETWEEN(gains[1].margin_ns, 0, 10);
}

CU_TestInfo TESTS[] = {
    TEST(student_t_matches_the_tables),
    TEST(intervals_cover_with_noise),
    TEST(intervals_cover_with_few_sweeps),
    TEST(intervals_cover_with_drift_and_outliers),
    TEST(intervals_cover_with_unequal_phases),
    TEST(intervals_cover_with_everything),
    TEST(intervals_cover_when_the_slowdown_itself_wanders),
    TEST(adjacent_visits_show_a_slowdown_through_jumps_in_cost),
    TEST(the_usual_slowdown_counts_a_phase_that_needs_no_cache),
    TEST(the_usual_slowdown_hides_no_rare_phase),
    TEST(adjacent_pairs_stay_few_and_span_the_job),
    TEST(intervals_cover_for_whole_runs),
    TEST(a_core_that_changes_speed_widens_no_interval),
    TEST(intervals_cover_for_few_whole_runs_on_such_a_core),
    TEST(time_out_of_reach_is_taken_out_at_its_own_core_speed),
    TEST(a_cost_that_ignores_the_core_is_left_alone),
    TEST(a_core_that_the_pressure_slows_is_part_of_the_slowdown),
    TEST(intervals_cover_with_coarse_work),
    TEST(phases_count_by_their_work),
    TEST(a_read_at_start_up_is_left_out),
    TEST(bursts_are_no_work),
    TEST(counters_give_their_ratios),
    TEST(each_region_has_its_curve),
    TEST(the_hungry_function_tops_the_ranking),
    CU_TEST_INFO_NULL,
};
