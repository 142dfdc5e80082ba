#include "analysis/assess/compare/comparison.h"
#include "tests/support/check.h"
#include "tests/support/simulation.h"

static Comparison *compare(struct simulation baseline, struct simulation candidate)
{
    return compare_curves(simulate_assessment(&baseline), simulate_assessment(&candidate),
                          (struct comparison_rules){0.05, 1}, NULL);
}

static Comparison *compare_in_turns(struct simulation both, double rise, int seed)
{
    struct simulation sides[SIDE_COUNT] = {both, both};
    for (int side = 0; side < SIDE_COUNT; side++) {
        sides[side].host_seed = seed;
        sides[side].seed = 2 * seed + side;
        sides[side].side = 1 + side;
    }
    sides[CANDIDATE_SIDE].slowdown *= rise;
    return compare(sides[0], sides[1]);
}

/* The host moves the slowdown by ±30%, each run by 4% more, and each sample by 5%. */
static double share_of_alarms(double rise, int comparisons)
{
    const struct simulation drifting = {.slowdown = 2,
                                        .runs = 10,
                                        .sweeps = 10,
                                        .sizes = 3,
                                        .noise = 0.05,
                                        .drift = 0.1,
                                        .run_noise = 0.04,
                                        .run_drift = 0.3};
    double alarms = 0;
    for (int seed = 0; seed < comparisons; seed++) {
        g_autoptr(Comparison) comparison = compare_in_turns(drifting, rise, seed);
        CU_ASSERT(comparison->alternated && comparison->spread_known);
        alarms += comparison->outcome == COMPARED_WORSE;
    }
    printf("[%.1f%% alarms] ", 100 * alarms / comparisons);
    return alarms / comparisons;
}

static void false_alarms_are_rare(void)
{
    CHECK_BETWEEN(share_of_alarms(1, 400), 0, 0.01);
}

static void a_rise_of_15_percent_is_found(void)
{
    CHECK_BETWEEN(share_of_alarms(1.15, 200), 0.9, 1);
}

static void a_rise_under_the_threshold_passes(void)
{
    g_autoptr(Comparison) comparison =
        compare_in_turns((struct simulation){.slowdown = 2, .runs = 6, .noise = 0.001}, 1.03, 1);
    CHECK_EQUAL(comparison->outcome, COMPARED_SAME);
    CHECK_NEAR(comparison->changes[3].ratio.value, 1.03, 0.001);
}

static void running_second_is_no_regression(void)
{
    const struct simulation both = {
        .slowdown = 2, .runs = 30, .sweeps = 8, .sizes = 2, .noise = 0.005, .second_place = 0.08};
    g_autoptr(Comparison) comparison = compare_in_turns(both, 1.08, 1);
    CHECK_EQUAL(comparison->outcome, COMPARED_UNDECIDED);
    g_autoptr(Comparison) larger = compare_in_turns(both, 1.3, 1);
    CHECK_EQUAL(larger->outcome, COMPARED_WORSE);
}

static void an_undecided_pair_names_a_budget_that_decides_it(void)
{
    struct simulation both = {
        .slowdown = 2, .runs = 3, .sweeps = 10, .sizes = 2, .run_noise = 0.04};
    double undecided = 0, decided = 0;
    for (int seed = 0; seed < 30; seed++) {
        both.runs = 3;
        g_autoptr(Comparison) first = compare_in_turns(both, 1.15, seed);
        if (first->outcome != COMPARED_UNDECIDED)
            continue;
        CHECK_HAS(first->sentence, "About --budget=");
        both.runs = (int)(first->deciding_budget_ns / (2 * first->sides[0]->curve->elapsed_ns));
        g_autoptr(Comparison) longer = compare_in_turns(both, 1.15, seed);
        undecided++;
        decided += longer->outcome != COMPARED_UNDECIDED;
    }
    CHECK_BETWEEN(undecided, 10, 30);
    CHECK_BETWEEN(decided / undecided, 0.7, 1);
}

static void a_sensitive_side_that_has_yet_to_settle_names_a_budget(void)
{
    g_autoptr(Comparison) comparison =
        compare_in_turns((struct simulation){.slowdown = 2, .runs = 2, .unsettled = 2}, 1, 0);
    CHECK_HAS(comparison->sentence, "did not settle");
    CHECK_HAS(comparison->sentence, "About --budget=");
}

static Comparison *compare_unsettled(unsigned rounds_of_whole_runs, const char *work)
{
    Assessment *sides[SIDE_COUNT];
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const struct simulation job = {
            .slowdown = 2, .unsettled = 2, .noise = 0.01, .seed = side, .side = 1 + side};
        const char *path = scratch_path(side ? "b.pb" : "a.pb");
        World *world = world_new(&job, path);
        for (int run = 0; run < 10; run++)
            world_sweep(world);
        for (unsigned round = 1; round <= rounds_of_whole_runs; round++) {
            world_run_whole(world, cache_taken(0), round);
            world_run_whole(world, cache_taken(UINT64_C(4) * SIMULATED_STEP_BYTES), round);
        }
        world_free(world);
        sides[side] = assess(curve_open(path, &(struct analysis_options){work}, NULL));
    }
    return compare_curves(sides[0], sides[1], (struct comparison_rules){0.05, 1}, NULL);
}

static void whole_runs_decide_what_the_sweeps_left_in_doubt(void)
{
    g_autoptr(Comparison) swept = compare_unsettled(0, NULL);
    CHECK_EQUAL(swept->outcome, COMPARED_UNDECIDED);
    CU_ASSERT(swept->needs_whole_runs);
    CHECK_HAS(swept->sentence, "About --budget=");
    g_autoptr(Comparison) too_few = compare_unsettled(2, NULL);
    CU_ASSERT(too_few->needs_whole_runs && too_few->deciding_turns > WHOLE_TURNS_TO_COMPARE);
    g_autoptr(Comparison) whole = compare_unsettled(6, NULL);
    CHECK_EQUAL(whole->outcome, COMPARED_SAME);
    g_autoptr(Comparison) named = compare_unsettled(6, "progress");
    CHECK_EQUAL(named->sides[BASELINE_SIDE]->curve->work, WORK_PROGRESS);
    CU_ASSERT(!named->needs_whole_runs);
}

static void a_size_at_the_edge_of_the_pirates_reach_leaves_nothing_open(void)
{
    g_autoptr(Comparison) comparison =
        compare((struct simulation){.slowdown = 2, .most_held_bytes = 7.3 * (1 << 20)},
                (struct simulation){.slowdown = 2, .most_held_bytes = 7.1 * (1 << 20)});
    CHECK_EQUAL(comparison->outcome, COMPARED_SAME);
}

static void a_trend_over_runs_is_no_regression(void)
{
    struct simulation earlier = {.slowdown = 2,
                                 .runs = 8,
                                 .sweeps = 10,
                                 .noise = 0.01,
                                 .run_trend = 0.03},
                      later = earlier;
    later.seed = 1;
    later.first_run = 8;
    g_autoptr(Comparison) comparison = compare(earlier, later);
    CHECK_EQUAL(comparison->outcome, COMPARED_UNDECIDED);
    CHECK_HAS(comparison->sentence, "order of the runs");
}

static void what_differs_otherwise_is_skipped(void)
{
    static const struct {
        struct simulation candidate;
        const char *reason;
    } cases[] = {
        {{.slowdown = 3, .cache_bytes = 16 << 20}, "different caches"},
        {{.slowdown = 3, .by_io = true}, "different kinds of work"},
        {{.slowdown = 3, .apart = 1}, "no trusted slowdown"},
        {{.slowdown = 3, .load = 9}, "another state"},
        {{.slowdown = 7, .cost_ns = 260}, "other tenants"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Comparison) comparison =
            compare((struct simulation){.slowdown = 1.8}, cases[i].candidate);
        CHECK_EQUAL(comparison->outcome, COMPARED_SKIPPED);
        CHECK_HAS(comparison->sentence, cases[i].reason);
    }
}

static void a_baseline_without_traffic_is_compared_with_a_warning(void)
{
    for (int is_older = 0; is_older <= 1; is_older++) {
        g_autoptr(Comparison) comparison =
            compare((struct simulation){.slowdown = 2, .baseline_bytes = is_older ? 0 : 1 << 18},
                    (struct simulation){.slowdown = 2, .baseline_bytes = 1 << 19});
        CHECK_EQUAL(comparison->outcome, COMPARED_SAME);
        CHECK_EQUAL(findings_with_code(comparison->findings, "other-baseline") != NULL, is_older);
    }
}

CU_TestInfo TESTS[] = {
    TEST(false_alarms_are_rare),
    TEST(a_rise_of_15_percent_is_found),
    TEST(a_rise_under_the_threshold_passes),
    TEST(running_second_is_no_regression),
    TEST(an_undecided_pair_names_a_budget_that_decides_it),
    TEST(a_sensitive_side_that_has_yet_to_settle_names_a_budget),
    TEST(whole_runs_decide_what_the_sweeps_left_in_doubt),
    TEST(a_size_at_the_edge_of_the_pirates_reach_leaves_nothing_open),
    TEST(a_trend_over_runs_is_no_regression),
    TEST(what_differs_otherwise_is_skipped),
    TEST(a_baseline_without_traffic_is_compared_with_a_warning),
    CU_TEST_INFO_NULL,
};
