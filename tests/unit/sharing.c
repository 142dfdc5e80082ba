/* Bandits, neighbours and pairs, on simulated recordings. */
#include "analysis/assess/budget.h"
#include "analysis/assess/pairs.h"
#include "pirate/machine/cpu.h"
#include "pirate/pressure/bandwidth/loops.h"
#include "tests/support/check.h"
#include "tests/support/simulation.h"

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

static const double MIB = 1 << 20;

static enum limit_found limit_of(struct simulation simulation)
{
    simulation.noise = 0.01;
    g_autoptr(Assessment) found = simulate_assessment(&simulation);
    return found->limited_by;
}

static void what_it_is_limited_by(void)
{
    CHECK_EQUAL(limit_of((struct simulation){.slowdown = 2, .bandit = 1}), LIMITED_CACHE);
    CHECK_EQUAL(limit_of((struct simulation){.bandit = 1.4}), LIMITED_BANDWIDTH);
    CHECK_EQUAL(limit_of((struct simulation){.slowdown = 2, .bandit = 1.4}), LIMITED_BOTH);
    CHECK_EQUAL(limit_of((struct simulation){.bandit = 1}), LIMITED_NEITHER);
    CHECK_EQUAL(limit_of((struct simulation){.bandit = 1, .tied_to_clock = 1}), LIMITED_UNKNOWN);
    CHECK_EQUAL(limit_of((struct simulation){.bandit = 1, .no_sizes = true}), LIMITED_UNKNOWN);
    CHECK_EQUAL(limit_of((struct simulation){0}), LIMITED_UNKNOWN);
    struct simulation unasked = {.bandit = 1, .bandit_unasked = true};
    CHECK_EQUAL(limit_of(unasked), LIMITED_NEITHER);
    unasked.baseline_bytes = MIB / 2;
    unasked.traffic_cost = 0.08;
    CHECK_EQUAL(limit_of(unasked), LIMITED_NEITHER);
    unasked.bandit = 1.1;
    CHECK_EQUAL(limit_of(unasked), LIMITED_BANDWIDTH);
}

static void the_pirates_traffic_is_in_no_slowdown(void)
{
    for (int whole = 0; whole <= 1; whole++) {
        g_autoptr(Curve) curve = simulate_curve(&(struct simulation){.bandit = 1.1,
                                                                     .neighbour = 1.2,
                                                                     .whole_runs = whole,
                                                                     .spared = 0.6 * whole,
                                                                     .baseline_bytes = MIB / 2,
                                                                     .traffic_cost = 0.08},
                                                NULL);
        const struct point *quiet = curve_baseline_for(curve, PRESSURE_NEIGHBOUR),
                           *loud = curve_point_beside(curve, "./loud");
        struct points rates = curve_points_of(curve, PRESSURE_BANDWIDTH);
        CHECK_NEAR(curve_worst_point(curve)->slowdown.value, 1, 0.002);
        CHECK_NEAR(hardest_point(rates)->slowdown.value, 1.1, 0.002);
        CHECK_NEAR(loud->slowdown.value, 1.2, 0.002);
        CU_ASSERT(rates.begin->condition.level > 0);
        CHECK_NEAR(quiet->slowdown.value, 1, 1e-9);
        CHECK_NEAR(loud->cost_per_work / quiet->cost_per_work, 1.2, 0.002);
        CHECK_NEAR(curve_point_at(curve, 0)->cost_per_work / quiet->cost_per_work, 1.08, 0.002);
    }
}

static void an_open_rate_or_neighbour_gets_a_time_to_be_sure(void)
{
    static const struct simulation cases[] = {{.slowdown = 2, .bandit = 1.06, .noise = 0.06},
                                              {.slowdown = 2, .neighbour = 1.06, .noise = 0.06}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Assessment) found = simulate_assessment(&cases[i]);
        CHECK_HAS(found->sentence, i ? "Next: for a sure verdict beside `./loud`, measure"
                                     : "Next: for a sure verdict on bandwidth, measure");
    }
}

static void neither_is_no_all_clear_for_a_starved_program(void)
{
    for (int starved = 0; starved < 2; starved++) {
        g_autoptr(Assessment) found = simulate_assessment(&(struct simulation){
            .bandit = 1, .noise = 0.01, .working_set = 2 * MIB, .uncached_share = 0.5 * starved});
        CHECK_HAS(found->sentence, starved ? "as far as each was taken, but it may have been short"
                                           : "as far as each was taken.");
    }
}

static void the_pirates_traffic_is_not_taken_for_cache(void)
{
    struct simulation scan = {.slowdown = 1.11, .rss_bytes = 512 * MIB, .noise = 0.01};
    g_autoptr(Assessment) unprobed = simulate_assessment(&scan);
    CHECK_EQUAL(unprobed->limited_by, LIMITED_UNKNOWN);
    CHECK_HAS(findings_with_code(unprobed->findings, "cause-open")->command[1],
              "--pressure=cache,bandwidth");
    scan.working_set = 4 * MIB;
    scan.uncached_share = 0.5;
    scan.keeps_cache = true;
    g_autoptr(Assessment) streaming = simulate_assessment(&scan);
    CHECK_EQUAL(streaming->verdict, VERDICT_SENSITIVE);
    CHECK_EQUAL(streaming->limited_by, LIMITED_UNKNOWN);
    scan.bandit = 1.35;
    CHECK_EQUAL(limit_of(scan), LIMITED_BANDWIDTH);
    scan.bandit = 1;
    CHECK_EQUAL(limit_of(scan), LIMITED_CACHE);
    CHECK_EQUAL(limit_of((struct simulation){
                    .slowdown = 2, .rss_bytes = 512 * MIB, .working_set = 4 * MIB}),
                LIMITED_CACHE);
}

static void a_rate_that_costs_the_target_its_cache_is_marked(void)
{
    g_autoptr(Assessment) found = simulate_assessment(
        &(struct simulation){.bandit = 1.4, .bandit_evicts = true, .working_set = 4 * MIB});
    struct points rates = curve_points_of(found->curve, PRESSURE_BANDWIDTH);
    CHECK_EQUAL(rates.end[-1].fault, FINDING_LOST_CACHE);
    CHECK_NEAR(hardest_point(rates)->gb_per_s, 7.5, 0.01);
    CHECK_NEAR(hardest_point(rates)->slowdown.value, 1.3, 0.01);
    struct simulation mild = {.bandit = 1.06, .bandit_evicts = true, .working_set = 4 * MIB};
    g_autoptr(Assessment) open = simulate_assessment(&mild);
    CHECK_HAS(open->sentence,
              "Inconclusive on bandwidth: it slowed at a rate at which it also lost");
}

static bool passes(struct simulation simulation, double most)
{
    g_autoptr(Assessment) found = simulate_assessment(&simulation);
    struct budget_result result = check_slowdown(found, most, NAN, (struct budget_rules){0});
    g_free(result.text);
    return result.met;
}

static void every_pressure_is_held_to_the_budget(void)
{
    for (int whole = 0; whole <= 1; whole++) {
        struct simulation beside = {.neighbour = 1.5, .no_sizes = true, .whole_runs = whole};
        CU_ASSERT(passes(beside, 1.6) && !passes(beside, 1.4));
        beside.neighbour_idles = true;
        CU_ASSERT_FALSE(passes(beside, 9));
        beside.neighbour_idles = 0;
        beside.neighbour_fails = 45;
        CU_ASSERT_FALSE(passes(beside, 9));
    }
    CU_ASSERT(passes((struct simulation){.bandit = 1.3}, 1.4));
    CU_ASSERT_FALSE(passes((struct simulation){.bandit = 1.3}, 1.2));
    CU_ASSERT_FALSE(passes((struct simulation){.size_in_doubt = true}, 1.2));
}

static Assessment *program_with(const double slowdowns[4])
{
    Curve *curve = g_new0(Curve, 1);
    curve->points = g_new0(struct point, curve->all_count = 4);
    for (size_t i = 0; i < curve->all_count; i++)
        curve->points[i] =
            (struct point){beside_neighbour(i), .slowdown = {slowdowns[i], 0.001, 20}};
    Assessment *assessment = g_new(Assessment, 1);
    *assessment =
        (Assessment){curve, true, .paragraphs = g_ptr_array_new(), .findings = findings_new()};
    return assessment;
}

static void pairs_name_the_bully_and_keep_it_from_the_victim(void)
{
    /* 1 is a victim, and 3 a bully. To pair the first with its own best partner would be wrong. */
    static const double matrix[4][4] = {
        {1, 1, 1, 1.1}, {1, 1.9, 1.2, 3}, {1, 1, 1, 1.3}, {1, 1, 1, 1}};
    g_autoptr(GPtrArray) assessments = assessment_array_new();
    for (size_t i = 0; i < 4; i++)
        g_ptr_array_add(assessments, program_with(matrix[i]));
    struct pairs pairs = find_pairs(assessments);
    CU_ASSERT(pairs.bully_count == 2 && pairs.bullies[0] == 3 && pairs.victims[0] == 1);
    CU_ASSERT(pairs.partner[0] == 1 || pairs.partner[0] == 3);
    CHECK_NEAR(pairs.mean_slowdown, 4.3 / 4, 1e-9);
    g_ptr_array_remove_index(assessments, 3);
    pairs = find_pairs(assessments);
    CHECK_NEAR(pairs.mean_slowdown, 1, 1e-9);
    CU_ASSERT(pairs.partner[1] != 2);
}

static void each_loop_stays_on_its_ground_and_reads_all_of_it(void)
{
    size_t page = getpagesize(), bytes = 256 * page;
    for (size_t i = 0; i < BANDIT_LOOP_COUNT; i++) {
        unsigned char touched[256];
        char *fenced = mmap(NULL, bytes + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        struct bandit_ground ground = {fenced + page, bytes, 64, can_evict_freely()};
        mprotect(fenced + page, bytes, PROT_READ | PROT_WRITE);
        for (size_t chunk = 0; chunk < bytes / BANDIT_CHUNK_BYTES; chunk++)
            bandit_read_chunk(&BANDIT_LOOPS[i], &ground, chunk);
        CU_ASSERT(mincore(fenced + page, bytes, touched) == 0 &&
                  !memchr(touched, 0, sizeof touched));
        munmap(fenced, bytes + 2 * page);
    }
}

CU_TestInfo TESTS[] = {TEST(what_it_is_limited_by),
                       TEST(the_pirates_traffic_is_in_no_slowdown),
                       TEST(an_open_rate_or_neighbour_gets_a_time_to_be_sure),
                       TEST(neither_is_no_all_clear_for_a_starved_program),
                       TEST(the_pirates_traffic_is_not_taken_for_cache),
                       TEST(a_rate_that_costs_the_target_its_cache_is_marked),
                       TEST(every_pressure_is_held_to_the_budget),
                       TEST(pairs_name_the_bully_and_keep_it_from_the_victim),
                       TEST(each_loop_stays_on_its_ground_and_reads_all_of_it),
                       CU_TEST_INFO_NULL};
