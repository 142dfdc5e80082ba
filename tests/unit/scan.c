/* Ranking the values of a parameter, and reading them. */
#include "analysis/show/report/scan_report.h"
#include "pirate/options/parameters.h"
#include "tests/support/check.h"
#include "tests/support/simulation.h"

#include <math.h>

enum { VALUES = 3 };
static char *const NAMES[VALUES] = {"a", "b", "c"};

/* It lasts until the next. */
static const Scan *scan_of(struct simulation usual, const double costs_ns[VALUES],
                           const double slowdowns[VALUES], int seed)
{
    static GPtrArray *assessments;
    static Scan *scan;
    g_clear_pointer(&assessments, g_ptr_array_unref);
    g_free(scan);
    assessments = assessment_array_new();
    for (int i = 0; i < VALUES; i++) {
        struct simulation one = usual;
        one.seed = VALUES * seed + i;
        one.cost_ns = costs_ns[i];
        one.slowdown = slowdowns[i];
        g_ptr_array_add(assessments, simulate_assessment(&one));
    }
    return scan = scan_new(assessments, NAMES, NULL);
}

static void check_answer(const Scan *scan, enum scan_case which, const char *expected)
{
    g_autofree char *answer = scan_answer(scan, which);
    CHECK_HAS(answer, expected);
}

static const struct simulation SWEEPS = {
    .runs = 5, .sweeps = 12, .sizes = 3, .noise = 0.02, .run_noise = 0.01};
static const struct simulation WHOLE_RUNS = {
    .whole_runs = true, .sweeps = 12, .sizes = 3, .noise = 0.02};

static void the_best_alone_need_not_be_the_best_in_a_crowd(void)
{
    for (int whole = 0; whole <= 1; whole++) {
        const Scan *scan = scan_of(whole ? WHOLE_RUNS : SWEEPS, (double[]){1300, 1000, 2000},
                                   (double[]){1, 2, 1}, 1);
        check_answer(scan, CASE_ALONE, "Alone: b is best");
        check_answer(scan, CASE_CROWDED, "with 4 MiB taken: a is best");
        CHECK_NEAR(scan->of[0].in[CASE_ALONE].over_lowest, 1.3, 0.04);
        CHECK_NEAR(scan->of[1].in[CASE_CROWDED].over_lowest, 2 / 1.3, 0.05);
        CU_ASSERT(scan_is_settled(scan));
    }
}

static void the_cost_beside_a_neighbour_leaves_out_the_pirates_traffic(void)
{
    for (int whole = 0; whole <= 1; whole++) {
        struct simulation beside = whole ? WHOLE_RUNS : SWEEPS;
        beside.noise = beside.run_noise = 0;
        beside.neighbour = 1.5;
        beside.baseline_bytes = 1 << 19;
        beside.traffic_cost = 0.08;
        const Scan *scan = scan_of(beside, (double[]){1000, 2000, 3000}, (double[]){1, 1, 1}, 1);
        const struct scanned_cost *costs = scan->of[0].in;
        /* The last neighbour costs nothing. */
        CHECK_NEAR(costs[CASE_ALONE].value / costs[CASE_CROWDED].value, 1.08, 0.003);
    }
}

static void equal_values_tie_and_chance_names_no_best(void)
{
    enum { TRIALS = 100 };
    const double equal_ns[] = {1000, 1000, 1500}, slowdowns[] = {1.5, 1.5, 1.5};
    check_answer(scan_of(SWEEPS, equal_ns, slowdowns, 1), CASE_ALONE, "a and b tie for best");
    struct simulation noisy = SWEEPS;
    noisy.run_noise = 0.1;
    double named = 0, open = 0;
    for (int seed = 1; seed <= TRIALS; seed++) {
        const Scan *scan = scan_of(noisy, equal_ns, slowdowns, seed);
        named += scan->rankings[CASE_CROWDED].outcome == RANKED_BEST;
        open += !scan_is_settled(scan);
    }
    CHECK_BETWEEN(named / TRIALS, 0, 0.03);
    CHECK_BETWEEN(open / TRIALS, 0.8, 1);
}

static void a_smaller_unit_of_work_is_no_gain(void)
{
    g_autoptr(GPtrArray) assessments = assessment_array_new();
    struct simulation coarse = SWEEPS, fine = SWEEPS;
    fine.cost_ns = 250;
    fine.sweeps *= 2;
    g_ptr_array_add(assessments, simulate_assessment(&coarse));
    g_ptr_array_add(assessments, simulate_assessment(&fine));
    g_autofree Scan *scan = scan_new(assessments, NAMES, NULL);
    check_answer(scan, CASE_ALONE, "a is best");
    CHECK_NEAR(scan->of[1].in[CASE_ALONE].over_lowest, 2, 0.1);
}

static void runs_of_a_set_time_are_not_ranked_by_their_length(void)
{
    struct simulation timed = WHOLE_RUNS;
    timed.tied_to_clock = 1;
    const Scan *scan = scan_of(timed, (double[]){1000, 1000, 1000}, (double[]){1, 1, 1}, 1);
    check_answer(scan, CASE_ALONE, "no cost was measured");
}

static void check_values(GStrv values, const char *expected)
{
    g_autofree char *joined = values ? g_strjoinv("|", values) : g_strdup("refused");
    CU_ASSERT_STRING_EQUAL(joined, expected);
    g_strfreev(values);
}

static void values_are_read_as_hyperfine_reads_them(void)
{
    check_values(parse_value_list("a,,b\\,c,d\\\\,\\e", NULL), "a||b,c|d\\|\\e");
    check_values(parse_value_list("a,b,a", NULL), "refused");
    check_values(parse_value_range("-1", "2", NULL, 16, NULL), "-1|0|1|2");
    check_values(parse_value_range("0.1", "0.3", "0.1", 16, NULL), "0.1|0.2|0.3");
    check_values(parse_value_range("1", "2", "0.75", 16, NULL), "1.00|1.75");
    static const char *const bad[][3] = {{"2", "1"},   {"1", "2", "0"}, {"0.5", "2"},
                                         {"1M", "4M"}, {"1", "17"},     {"1", "2\n"}};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        check_values(parse_value_range(bad[i][0], bad[i][1], bad[i][2], 16, NULL), "refused");
    g_autofree char *filled =
        fill_in("{a} {ab} {{b}} ${c} {a", (char *[]){"a={b}", "b=1=2", "ab=", NULL});
    CU_ASSERT_STRING_EQUAL(filled, "{b}  {1=2} ${c} {a");
}

CU_TestInfo TESTS[] = {TEST(the_best_alone_need_not_be_the_best_in_a_crowd),
                       TEST(the_cost_beside_a_neighbour_leaves_out_the_pirates_traffic),
                       TEST(equal_values_tie_and_chance_names_no_best),
                       TEST(a_smaller_unit_of_work_is_no_gain),
                       TEST(runs_of_a_set_time_are_not_ranked_by_their_length),
                       TEST(values_are_read_as_hyperfine_reads_them),
                       CU_TEST_INFO_NULL};
