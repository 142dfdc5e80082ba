/* Misses and pace, from simulated probes. */
#include "analysis/assess/budget.h"
#include "analysis/assess/compare/comparison.h"
#include "analysis/assess/compare/gates.h"
#include "base/statistics.h"
#include "tests/support/check.h"
#include "tests/support/simulation.h"

#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

static const double MIB = 1 << 20;

/* It reads in bursts, so it has no steady work. */
static struct simulation silent(struct simulation is)
{
    is.by_io = is.bursts = true;
    is.working_set = is.working_set > 0 ? is.working_set : 4 * MIB;
    is.touch_gap_ns = is.touch_gap_ns > 0 ? is.touch_gap_ns : 1.5e6;
    return is;
}

static Assessment *assess_silent(struct simulation is)
{
    is = silent(is);
    return simulate_assessment(&is);
}

static void intervals_cover_the_truth(void)
{
    static const struct simulation worlds[] = {{.slowdown = 1, .uncached_share = 0.1},
                                               {.slowdown = 1.3, .cold_bytes = 64 << 20},
                                               {.slowdown = 2.5, .touch_gap_ns = 300e3}};
    for (size_t world = 0; world < G_N_ELEMENTS(worlds); world++) {
        struct moments paces = {0}, misses = {0}, errors = {0};
        for (int seed = 0; seed < 60; seed++) {
            struct simulation is = silent(worlds[world]);
            is.seed = seed;
            double truth[SIMULATED_SIZES];
            g_autoptr(Curve) curve = simulate_curve(&is, truth);
            CHECK_EQUAL(curve->work, WORK_PACE);
            for (size_t size = 1; size < curve->count; size++) {
                const struct point *point = &curve->points[size];
                double rate = 1e9 * (is.working_set - simulated_held_bytes(&is, truth[size])) /
                              PROBED_LINE_BYTES / (is.touch_gap_ns * truth[size]);
                moments_add(&paces, point->slowdown_low <= truth[size] &&
                                        truth[size] <= point->slowdown_high);
                moments_add(&misses,
                            point->misses_per_s.low <= rate && rate <= point->misses_per_s.high);
                moments_add(&errors, point->slowdown.value / truth[size]);
            }
        }
        printf("[covered %.1f%% and %.1f%%] ", 100 * paces.mean, 100 * misses.mean);
        CHECK_BETWEEN(paces.mean, 0.9, 1);
        CHECK_BETWEEN(misses.mean, 0.9, 1);
        CHECK_NEAR(errors.mean, 1, 0.02);
    }
}

static void a_size_with_few_visits_reads_no_higher_for_that(void)
{
    enum { BLOCKS = 12, BASELINE_VISITS = 16 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct moments logs = {0};
    for (int trial = 0; trial < 200; trial++) {
        struct blocks blocks = {0};
        for (int block = 0; block < BLOCKS; block++) {
            blocks_begin_sweep(&blocks, 1);
            blocks.spent[block] = 1 + BASELINE_VISITS;
            for (int visit = 0; visit <= BASELINE_VISITS; visit++)
                blocks_add(&blocks, visit == 0,
                           (struct cell){1, g_rand_double_range(random, 1, 4)});
        }
        struct estimate estimate;
        estimate_slowdowns(&blocks, (size_t[MAX_CONDITIONS]){0}, WORK_CHANGES, &estimate);
        moments_add(&logs, log(estimate.at[1].value));
        blocks_clear(&blocks);
    }
    CHECK_BETWEEN(logs.mean, -0.025, 0.025);
}

static void pace_finds_a_silent_program_sensitive_for_want_of_cache(void)
{
    g_autoptr(Assessment) found =
        assess_silent((struct simulation){.slowdown = 1.5, .sweeps = 200, .rss_bytes = 1 << 30});
    CHECK_EQUAL(found->verdict, VERDICT_SENSITIVE);
    CHECK_EQUAL(found->limited_by, LIMITED_CACHE);
    CHECK_EQUAL(found->curve->clock, CLOCK_PASSED);
    CU_ASSERT(isnan(curve_point_at(found->curve, 0)->cost_per_work));
}

static void a_slowdown_with_no_more_misses_is_not_due_to_cache(void)
{
    g_autoptr(Assessment) found = simulate_assessment(&(struct simulation){
        .slowdown = 1.3, .rss_bytes = 1 << 30, .working_set = MIB, .keeps_cache = true});
    CHECK_EQUAL(found->traffic, TRAFFIC_SHOWN);
    CHECK_EQUAL(found->verdict, VERDICT_INCONCLUSIVE);
}

static void a_slowdown_that_lost_prefetches_could_fake_takes_whole_runs(void)
{
    g_autoptr(Assessment) found =
        assess_silent((struct simulation){.slowdown = 1.12, .sweeps = 400, .silent_thread = true});
    CU_ASSERT(curve_worst_point(found->curve)->slowdown.value > 1.1);
    CHECK_EQUAL(found->verdict, VERDICT_INCONCLUSIVE);
    CU_ASSERT(curve_needs_whole_runs(found->curve));
}

static void steady_occupancy_does_not_clear_a_silent_thread(void)
{
    for (int threads = 1; threads <= 2; threads++) {
        g_autoptr(Assessment) found =
            simulate_assessment(&(struct simulation){.working_set = 4 * MIB,
                                                     .uncached_share = 0.3,
                                                     .touch_gap_ns = 1.5e6,
                                                     .silent_thread = threads > 1});
        CHECK_EQUAL(found->verdict == VERDICT_INSENSITIVE && found->curve->work == WORK_PROGRESS,
                    threads == 1);
    }
}

static void pace_says_when_it_cannot_tell(void)
{
    const struct {
        struct simulation is;
        enum finding_kind finding;
    } cases[] = {
        {{.touch_gap_ns = 1e4, .uncached_share = 0.05}, FINDING_PACE_WITHOUT_SLOPE},
        {{.working_set = 64 << 20, .uncached_share = 0.9}, FINDING_PACE_OF_A_STREAM},
        {{.uncached_share = 0.3, .kernel_share = 0.5}, FINDING_PACE_IN_KERNEL},
        {{.uncached_share = 0.3, .tied_to_clock = 1}, FINDING_TIED_TO_CLOCK},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Assessment) found = assess_silent(cases[i].is);
        const Finding *gravest =
            findings_gravest(found->findings, WITHHOLDS_ALL_CLEAR, WITHHOLDS_CURVE);
        CHECK_EQUAL(found->verdict, VERDICT_INCONCLUSIVE);
        CHECK_EQUAL(gravest ? gravest->kind : FINDING_NONE, cases[i].finding);
        CU_ASSERT(!found->usable || curve_needs_whole_runs(found->curve));
    }
}

static void few_misses_clear_a_program_whatever_its_work(void)
{
    const struct {
        struct simulation is;
        bool cleared;
    } cases[] = {
        {{.noise = 0.5}, true},
        {{.by_io = true, .bursts = true, .touch_gap_ns = 1e4}, true},
        {{.noise = 0.5, .kernel_share = 0.1}, false},
        {{.noise = 0.5, .cold_bytes = 16384 * MIB}, false}, /* misses there would go unseen */
        {{.noise = 0.5, .uncached_share = 0.5}, false},
        {{.noise = 0.5, .failed = true}, false},
        {{.noise = 0.02, .slowdown = 1.06, .keeps_cache = true, .seed = 1}, false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct simulation is = cases[i].is;
        is.working_set = MIB / 2;
        g_autoptr(Assessment) found = simulate_assessment(&is);
        CHECK_EQUAL(found->verdict == VERDICT_INSENSITIVE, cases[i].cleared);
        CU_ASSERT(!cases[i].cleared || found->curve->cleared_by_misses);
    }
}

static Assessment *assess_missing(double uncached_share, int seed)
{
    return simulate_assessment(&(struct simulation){
        .seed = seed, .slowdown = 2, .working_set = 4 * MIB, .uncached_share = uncached_share});
}

static void gates_go_by_misses_for_a_unit_of_work(void)
{
    /* A tenth of 65,536 lines in 600 µs, and a unit takes 1 µs. */
    const double MISSES = 10.9;
    g_autoptr(Assessment) found = assess_missing(0.1, 1);
    for (int over = 0; over < 2; over++) {
        struct budget_result result =
            check_misses(found, MISSES * (over ? 0.7 : 1.3), (struct budget_rules){0});
        CHECK_EQUAL(result.met, !over);
        g_free(result.text);
    }
    for (int worse = 0; worse < 2; worse++) {
        g_autoptr(Comparison) comparison =
            compare_curves(assess_missing(0.1, 1), assess_missing(worse ? 0.3 : 0.1, 2),
                           (struct comparison_rules){0.05, 1, 1U << GATE_MISSES}, NULL);
        CHECK_EQUAL(comparison->outcome, worse ? COMPARED_WORSE : COMPARED_SAME);
    }
}

static Comparison *compare_in_turns(struct simulation baseline, struct simulation candidate,
                                    enum gate gate)
{
    baseline.runs = candidate.runs = 6;
    baseline.side = 1;
    candidate.side = candidate.seed = 2;
    return compare_curves(simulate_assessment(&baseline), simulate_assessment(&candidate),
                          (struct comparison_rules){0.05, 1, 1U << gate}, NULL);
}

static void pace_compares_slowdowns_and_shows_only_a_rise_in_cost(void)
{
    const struct simulation job = silent((struct simulation){.slowdown = 1.5, .sweeps = 40});
    struct simulation longer = job;
    longer.sweeps *= 2;
    g_autoptr(Comparison) same = compare_in_turns(job, job, GATE_SENSITIVITY);
    CHECK_EQUAL(same->sides[0]->curve->work, WORK_PACE);
    CHECK_EQUAL(same->outcome, COMPARED_SAME);
    g_autoptr(Comparison) for_as_long = compare_in_turns(job, job, GATE_COST);
    CHECK_EQUAL(for_as_long->outcome, COMPARED_UNDECIDED);
    g_autoptr(Comparison) dearer = compare_in_turns(job, longer, GATE_COST);
    CHECK_EQUAL(dearer->outcome, COMPARED_WORSE);
    CHECK_NEAR(dearer->cost.ratio.value, 2, 0.1);
}

static void a_rise_that_pace_could_overstate_is_no_regression_and_no_pass(void)
{
    const struct simulation job = silent((struct simulation){.slowdown = 2, .sweeps = 100});
    struct simulation slower = job;
    slower.slowdown = 2.3;
    g_autoptr(Comparison) slight = compare_in_turns(job, slower, GATE_SENSITIVITY);
    CHECK_HAS(slight->sentence, "pace can overstate");
    CHECK_EQUAL(slight->outcome, COMPARED_UNDECIDED);
    CU_ASSERT_FALSE(pace_serves_gates(slight->sides, (struct comparison_rules){0.05, 1}));
    slower.slowdown = 3.2;
    g_autoptr(Comparison) large = compare_in_turns(job, slower, GATE_SENSITIVITY);
    CHECK_EQUAL(large->outcome, COMPARED_WORSE);
}

static void sides_that_chose_unlike_work_are_compared_by_pace(void)
{
    const struct simulation job = silent(
        (struct simulation){.slowdown = 1.5, .sweeps = 40, .changes = 4000, .slope_of_changes = 1});
    struct simulation with_points = job;
    with_points.by_io = with_points.bursts = false;
    g_autoptr(Comparison) comparison = compare_in_turns(with_points, job, GATE_SENSITIVITY);
    CHECK_EQUAL(comparison->sides[0]->curve->work, WORK_PACE);
    CHECK_EQUAL(comparison->outcome, COMPARED_SAME);

    struct simulation both[] = {with_points, job};
    Assessment *sides[SIDE_COUNT];
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        both[side].side = 1 + side;
        const char *path = scratch_path(side == BASELINE_SIDE ? "a.pb" : "b.pb");
        struct stat file;
        simulate_to_file(&both[side], path, NULL);
        CU_ASSERT(stat(path, &file) == 0 && truncate(path, file.st_size - 1) == 0);
        sides[side] = assess(curve_open(
            path, &(struct analysis_options){.is_under_way = side == BASELINE_SIDE}, NULL));
    }
    g_autoptr(Comparison) reread =
        compare_curves(sides[0], sides[1], (struct comparison_rules){0.05, 1}, NULL);
    CHECK_EQUAL(reread->sides[0]->curve->work, WORK_PACE);
    CU_ASSERT(reread->sides[0]->curve->complete && !reread->sides[1]->curve->complete);
}

static void page_faults_show_a_slowdown_that_pace_leaves_open(void)
{
    g_autoptr(Assessment) by_pace = assess_silent((struct simulation){.slowdown = 1.08});
    CHECK_EQUAL(by_pace->verdict, VERDICT_INCONCLUSIVE);
    g_autoptr(Assessment) found =
        assess_silent((struct simulation){.slowdown = 1.08, .faults = 0.1, .noise = 0.02});
    CHECK_EQUAL(found->curve->work, WORK_FAULTS);
    CHECK_EQUAL(found->verdict, VERDICT_SENSITIVE);
    CHECK_NEAR(curve_worst_point(found->curve)->slowdown.value, 1.08, 0.01);
    CU_ASSERT_FALSE(curve_work_is_comparable(found->curve));
    g_autoptr(Curve) compared =
        curve_read(found->curve->reader, &(struct analysis_options){.is_compared = true}, NULL);
    CHECK_EQUAL(compared->work, WORK_PACE);
}

static void page_faults_leave_a_neighbour_to_be_cleared_by_pace(void)
{
    g_autoptr(Assessment) found =
        assess_silent((struct simulation){.slowdown = 1.08, .faults = 0.1, .neighbour = 1});
    CHECK_EQUAL(found->curve->work, WORK_PACE);
}

static void page_faults_by_a_timer_clear_nothing_and_lower_nothing(void)
{
    static const struct simulation worlds[] = {
        {.slowdown = 1, .uncached_share = 0.5, .faults = 0.1},
        {.slowdown = 1.5, .timed_faults = 1000},
        {.slowdown = 2, .faults = 0.1, .timed_faults = 3000, .no_clock_test = true}};
    for (size_t world = 0; world < G_N_ELEMENTS(worlds); world++) {
        g_autoptr(Assessment) found = assess_silent(worlds[world]);
        CHECK_EQUAL(found->curve->work, WORK_PACE);
    }
}

static void page_faults_of_one_thread_that_pass_the_clock_test_overrule_pace(void)
{
    struct simulation is = {.slowdown = 1.44, .pace_excess = 1, .faults = 0.1, .noise = 0.02};
    g_autoptr(Assessment) found = assess_silent(is);
    CHECK_NEAR(curve_worst_point(found->curve)->slowdown.value, 1.44, 0.02);
    is.silent_thread = true;
    g_autoptr(Assessment) of_two_threads = assess_silent(is);
    CHECK_EQUAL(of_two_threads->curve->work, WORK_PACE);
}

static void changes_give_a_narrow_slowdown_whatever_their_slope(void)
{
    static const double slopes[] = {0.5, 1};
    for (size_t i = 0; i < G_N_ELEMENTS(slopes); i++) {
        struct moments covered = {0}, values = {0}, sure = {0};
        for (int seed = 0; seed < 40; seed++) {
            g_autoptr(Assessment) found =
                assess_silent((struct simulation){.seed = seed,
                                                  .slowdown = 1.2,
                                                  .cold_bytes = 64 * MIB,
                                                  .changes = 1000,
                                                  .slope_of_changes = slopes[i]});
            const struct point *top = &found->curve->points[SIMULATED_SIZES - 1];
            CHECK_EQUAL(found->curve->work, WORK_CHANGES);
            moments_add(&covered, top->slowdown_low <= 1.2 && 1.2 <= top->slowdown_high);
            moments_add(&values, top->slowdown.value);
            moments_add(&sure, found->verdict == VERDICT_SENSITIVE);
            CU_ASSERT(isnan(top->cost_per_work) && !curve_work_is_comparable(found->curve));
        }
        CHECK_BETWEEN(covered.mean, 0.85, 1);
        CHECK_NEAR(values.mean, 1.2, 0.01);
        CHECK_EQUAL(sure.mean, 1);
    }
}

static void changes_meet_a_budget_only_where_no_thread_could_be_left_out(void)
{
    for (int threads = 1; threads <= 2; threads++) {
        g_autoptr(Assessment) found = assess_silent((struct simulation){
            .slowdown = 1.2, .changes = 4000, .slope_of_changes = 1, .silent_thread = threads > 1});
        struct budget_result result = check_slowdown(found, 1.5, NAN, (struct budget_rules){0});
        CHECK_EQUAL(found->curve->work, WORK_CHANGES);
        CHECK_EQUAL(result.met, threads == 1);
        g_free(result.text);
    }
}

static void changes_clear_nothing_and_need_a_slope(void)
{
    static const struct simulation worlds[] = {
        {.slowdown = 1, .uncached_share = 0.5, .changes = 400, .slope_of_changes = 1},
        {.slowdown = 1.5, .changes = 400, .slope_of_changes = 0.05}};
    for (size_t world = 0; world < G_N_ELEMENTS(worlds); world++) {
        g_autoptr(Assessment) found = assess_silent(worlds[world]);
        CHECK_EQUAL(found->curve->work, WORK_PACE);
    }
}

static void changes_serve_pace_that_is_asked_for_and_no_comparison(void)
{
    g_autoptr(Assessment) found =
        assess_silent((struct simulation){.slowdown = 1.2, .changes = 400, .slope_of_changes = 1});
    g_autoptr(Curve) asked =
        curve_read(found->curve->reader, &(struct analysis_options){"pace"}, NULL);
    g_autoptr(Curve) compared =
        curve_read(found->curve->reader, &(struct analysis_options){.is_compared = true}, NULL);
    CHECK_EQUAL(asked->work, WORK_CHANGES);
    CHECK_EQUAL(compared->work, WORK_PACE);
}

static void changes_are_looked_for_only_where_no_work_is_counted(void)
{
    struct simulation counted = {.working_set = 4 * MIB}, uncounted = silent(counted);
    g_autoptr(Curve) with_work = simulate_curve(&counted, NULL);
    g_autoptr(Curve) without = simulate_curve(&uncounted, NULL);
    CU_ASSERT_FALSE(tally_may_go_by_changes(with_work->tally));
    CU_ASSERT(tally_may_go_by_changes(without->tally));
}

CU_TestInfo TESTS[] = {TEST(intervals_cover_the_truth),
                       TEST(a_size_with_few_visits_reads_no_higher_for_that),
                       TEST(pace_finds_a_silent_program_sensitive_for_want_of_cache),
                       TEST(a_slowdown_with_no_more_misses_is_not_due_to_cache),
                       TEST(a_slowdown_that_lost_prefetches_could_fake_takes_whole_runs),
                       TEST(page_faults_show_a_slowdown_that_pace_leaves_open),
                       TEST(page_faults_by_a_timer_clear_nothing_and_lower_nothing),
                       TEST(page_faults_leave_a_neighbour_to_be_cleared_by_pace),
                       TEST(page_faults_of_one_thread_that_pass_the_clock_test_overrule_pace),
                       TEST(changes_give_a_narrow_slowdown_whatever_their_slope),
                       TEST(changes_meet_a_budget_only_where_no_thread_could_be_left_out),
                       TEST(changes_clear_nothing_and_need_a_slope),
                       TEST(changes_serve_pace_that_is_asked_for_and_no_comparison),
                       TEST(changes_are_looked_for_only_where_no_work_is_counted),
                       TEST(steady_occupancy_does_not_clear_a_silent_thread),
                       TEST(pace_says_when_it_cannot_tell),
                       TEST(few_misses_clear_a_program_whatever_its_work),
                       TEST(gates_go_by_misses_for_a_unit_of_work),
                       TEST(pace_compares_slowdowns_and_shows_only_a_rise_in_cost),
                       TEST(sides_that_chose_unlike_work_are_compared_by_pace),
                       TEST(a_rise_that_pace_could_overstate_is_no_regression_and_no_pass),
                       CU_TEST_INFO_NULL};
