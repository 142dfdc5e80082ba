/* What the assessment doubts, no gate passes. */
#include "analysis/assess/budget.h"
#include "analysis/assess/compare/comparison.h"
#include "tests/support/check.h"
#include "tests/support/simulation.h"

#include <sys/stat.h>
#include <unistd.h>

enum { SEEDS = 6, MIB = 1 << 20 };

static bool is_met(struct budget_result result)
{
    g_free(result.text);
    return result.met;
}

static Assessment *assess_part(const struct simulation *simulation, double share_kept)
{
    const char *path = scratch_path("part.pb");
    struct stat status;
    simulate_to_file(simulation, path, NULL);
    CU_ASSERT(stat(path, &status) == 0 &&
              truncate(path, (off_t)((double)status.st_size * share_kept)) == 0);
    return assess(curve_open(path, &(struct analysis_options){0}, NULL));
}

static bool passes(Assessment *baseline, Assessment *candidate, unsigned gates)
{
    /* So high a threshold that only a doubt can stop the pass. */
    g_autoptr(Comparison) comparison =
        compare_curves(baseline, candidate, (struct comparison_rules){100, 1, gates}, NULL);
    return comparison->outcome == COMPARED_SAME || comparison->outcome == COMPARED_BETTER;
}

/* A NULL code stands for no flaw: then every gate must pass. */
static void check_gates(struct simulation flawed, double share_kept, const char *code)
{
    struct simulation sound = {.seed = 99,
                               .slowdown = flawed.slowdown,
                               .noise = flawed.noise,
                               .sweeps = flawed.unwatched ? 0 : flawed.sweeps,
                               .sizes = flawed.sizes,
                               .whole_runs = flawed.whole_runs,
                               .figure = flawed.figure,
                               .by_io = flawed.by_io,
                               .regions = flawed.regions,
                               .working_set = flawed.working_set};
    g_autoptr(Assessment) found = assess_part(&flawed, share_kept);
    CHECK_HAS(first_doubt(found) ? first_doubt(found)->code : "none", code ? code : "none");
    CU_ASSERT(!code || found->verdict != VERDICT_INSENSITIVE);
    CHECK_EQUAL(is_met(check_slowdown(found, 99, NAN, (struct budget_rules){0})), !code);
    CHECK_EQUAL(is_met(check_slowdown(found, 99, 2 * MIB, (struct budget_rules){0})), !code);
    CHECK_EQUAL(is_met(check_working_set(found, 99 * MIB, (struct budget_rules){0})), !code);
    CU_ASSERT(
        is_met(check_slowdown(found, 99, NAN, (struct budget_rules){.allow_untrusted = true})));
    for (enum gate gate = 0; gate < GATE_P99; gate++) /* that one needs a log */
        CHECK_EQUAL(passes(assess_part(&sound, 1), assess_part(&flawed, share_kept), 1U << gate),
                    !code);
    if (!first_doubt(found) || first_doubt(found)->withholds != WITHHOLDS_ALL_CLEAR)
        CHECK_EQUAL(passes(assess_part(&flawed, share_kept), assess_part(&sound, 1), 0), !code);
}

/* Some flaws count only from outside: few misses, or pace, answer in spite of them. */
static void no_gate_passes_any_flaw_flat_or_sensitive(void)
{
    static const struct {
        const char *code;
        struct simulation simulation;
        double share_lost;
        bool flat_only;
    } flaws[] = {
        {NULL},
        {NULL, {.by_io = true}},
        {NULL, {.cpus = 4}},
        {NULL, {.regions = true}},
        {NULL, {.whole_runs = true, .sweeps = 12}},
        {NULL, {.whole_runs = true, .sweeps = 12, .figure = 5}},
        {"cut-short", .share_lost = 0.5},
        {"job-failed", {.failed = true}},
        {"interrupted", {.interrupted = true}},
        {"unsettled", {.unsettled = 2}},
        {"sharing-unproven", {.untimed = true}},
        {"sharing-unproven", {.cpus = 4, .last_cpu_apart = 0.8}},
        {"sharing-unproven", {.cpus = 200}, .flat_only = true},
        {"tied-to-clock", {.tied_to_clock = 1, .outside = true}},
        {"tied-to-clock", {.tied_to_clock = 0.5, .by_io = true, .outside = true}},
        {"tied-to-clock", {.tied_to_clock = 0.8, .whole_runs = true, .sweeps = 12}},
        {"partial-work", {.silent_after = 30, .outside = true}},
        {"partial-work", {.silent_after = 40, .by_io = true, .outside = true}},
        {"regions-only", {.regions = true, .outside_regions = 0.5}},
        {"figure-missing", {.whole_runs = true, .sweeps = 20, .figure = 5, .figures_lost = 0.15}},
        {"figure-unmoved", {.whole_runs = true, .sweeps = 12, .figure = 5, .tied_to_clock = 1}},
        {"other-threads", {.silent_thread = true, .outside = true}, .flat_only = true},
        {"other-threads",
         {.silent_thread = true, .regions = true, .outside = true},
         .flat_only = true},
        {"slow-stretch",
         {.burst_at = 0.5, .burst_share = 0.04, .burst_slowdown = 4},
         .flat_only = true},
        {"unvisited-stretch", {.unwatched = true, .sizes = 12, .sweeps = 12}, .flat_only = true},
        {"little-taken", {.baseline_bytes = 3 * MIB}, .flat_only = true},
        {"clock-untested", {.no_clock_test = true, .outside = true}, .flat_only = true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(flaws); i++)
        for (int seed = 0; seed < SEEDS; seed++) {
            struct simulation simulation = flaws[i].simulation;
            simulation.seed = seed;
            simulation.noise = 0.01;
            simulation.working_set = 2 * MIB;
            simulation.slowdown = seed % 2 && !flaws[i].flat_only ? 2 : 1;
            check_gates(simulation, 1 - flaws[i].share_lost, flaws[i].code);
        }
}

static void few_misses_clear_flawed_work_but_give_it_no_cost(void)
{
    const struct simulation flaws[] = {{.tied_to_clock = 1}, {.silent_after = 30}};
    for (size_t i = 0; i < G_N_ELEMENTS(flaws); i++) {
        struct simulation flawed = flaws[i], sound = {.seed = 99, .working_set = 2 * MIB};
        flawed.working_set = sound.working_set;
        g_autoptr(Assessment) found = simulate_assessment(&flawed);
        CHECK_EQUAL(found->verdict, VERDICT_INSENSITIVE);
        CU_ASSERT(!is_met(check_misses(found, 1e99, (struct budget_rules){0})));
        CU_ASSERT(passes(assess_part(&sound, 1), assess_part(&flawed, 1), 1U << GATE_SENSITIVITY));
        CU_ASSERT(!passes(assess_part(&sound, 1), assess_part(&flawed, 1), 1U << GATE_COST));
        CU_ASSERT(!passes(assess_part(&flawed, 1), assess_part(&sound, 1), 1U << GATE_COST));
    }
}

static void no_short_phase_gets_an_all_clear(void)
{
    enum { JOBS = 300 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int all_clears = 0, passes = 0, innocents_cleared = 0;
    for (int seed = 0; seed < JOBS; seed++) {
        struct simulation job = {
            .seed = seed, .sizes = g_rand_int_range(random, 3, 13), .noise = 0.01};
        job.sweeps = lround(g_rand_double_range(random, 250, 800) / job.sizes);
        g_autoptr(Assessment) innocent = simulate_assessment(&job);
        innocents_cleared += innocent->verdict == VERDICT_INSENSITIVE;
        job.unwatched = seed % 3 == 0;
        /* Few misses elsewhere must not clear it. */
        job.working_set = seed % 10 < 2 ? MIB / 4 : 0;
        job.burst_unprobed = seed % 20 < 10;
        job.burst_share = g_rand_double_range(random, 0.035, 0.12);
        job.burst_at = g_rand_double_range(random, 0, 0.75);
        job.burst_slowdown = g_rand_double_range(random, 3, 6);
        job.burst_cost = seed % 2 ? exp(g_rand_double_range(random, -2, 2)) : 1;
        g_autoptr(Assessment) found = simulate_assessment(&job);
        all_clears += found->verdict == VERDICT_INSENSITIVE;
        passes += is_met(
            check_slowdown(found, NOTICEABLE_SLOWDOWN, NAN, (struct budget_rules){.strict = true}));
    }
    CHECK_EQUAL(all_clears, 0);
    CHECK_EQUAL(passes, 0);
    CHECK_EQUAL(innocents_cleared, JOBS);
}

static void a_slowdown_that_is_surely_there_needs_no_proof_of_being_flat(void)
{
    struct simulation job = {
        .slowdown = 1.06, .noise = 0.05, .no_clock_test = true, .outside = true};
    int in_between = 0;
    for (job.seed = 0; job.seed < 4 * SEEDS; job.seed++) {
        g_autoptr(Assessment) found = simulate_assessment(&job);
        const struct point *largest = hardest_point(curve_all_points(found->curve));
        bool shows = largest->slowdown.value > NOTICEABLE_SLOWDOWN && largest->slowdown_low > 1;
        CHECK_EQUAL(!first_doubt(found), shows || found->verdict == VERDICT_SENSITIVE);
        in_between += shows && found->verdict == VERDICT_INCONCLUSIVE;
    }
    CHECK_BETWEEN(in_between, SEEDS, 4 * SEEDS);
}

static void strict_budgets_go_by_the_upper_bound(void)
{
    g_autoptr(Assessment) found = simulate_assessment(&(struct simulation){
        .slowdown = 1.5, .noise = 0.1, .working_set = 2 * MIB, .uncached_share = 0.1});
    double slowdown = curve_worst_point(found->curve)->slowdown.value * 1.001,
           bytes = found->working_set.held.bytes * 1.001;
    for (int strict = 0; strict <= 1; strict++) {
        CHECK_EQUAL(
            is_met(check_slowdown(found, slowdown, NAN, (struct budget_rules){.strict = strict})),
            !strict);
        CHECK_EQUAL(
            is_met(check_working_set(found, bytes, (struct budget_rules){.strict = strict})),
            !strict);
    }
}

static void a_working_set_that_may_be_larger_meets_no_budget(void)
{
    g_autoptr(Assessment) squeezed = simulate_assessment(
        &(struct simulation){.slowdown = 2, .working_set = 8 * MIB, .uncached_share = 0.6});
    g_autoptr(Assessment) unknown = simulate_assessment(&(struct simulation){.slowdown = 2});
    g_autoptr(Assessment) silent = simulate_assessment(&(struct simulation){.by_io = true,
                                                                            .bursts = true,
                                                                            .working_set = 32 * MIB,
                                                                            .uncached_share = 0.85,
                                                                            .rss_bytes = 40 * MIB});
    CU_ASSERT_FALSE(is_met(check_working_set(squeezed, 9 * MIB, (struct budget_rules){0})));
    CU_ASSERT_FALSE(is_met(check_working_set(silent, 8 * MIB, (struct budget_rules){0})));
    CU_ASSERT(is_met(check_working_set(silent, 40 * MIB, (struct budget_rules){0})));
    CU_ASSERT_FALSE(is_met(check_working_set(unknown, 99 * MIB, (struct budget_rules){true})));
}

static void a_figure_in_another_unit_passes_no_gate(void)
{
    struct simulation fast = {
        .whole_runs = true, .sweeps = 12, .figure = 3000, .figure_unit_step = 1000};
    struct simulation slow = fast, as_fast = fast;
    slow.figure = 500;
    as_fast.seed = 1;
    CU_ASSERT(!passes(simulate_assessment(&fast), simulate_assessment(&slow), 1U << GATE_COST));
    CU_ASSERT(passes(simulate_assessment(&fast), simulate_assessment(&as_fast), 1U << GATE_COST));
}

static void changes_get_their_outcomes(void)
{
    static const struct simulation fits = {
        .slowdown = 2.5, .working_set = 3 * MIB, .runs = 6, .sweeps = 12, .noise = 0.02, .side = 1};
    static const struct {
        struct simulation candidate;
        unsigned gates;
        enum outcome_of_comparison outcome;
        const char *said;
    } cases[] = {
        {{.slowdown = 1.1, .cost_ns = 5000, .working_set = 32 * MIB, .uncached_share = 0.85},
         0,
         COMPARED_WORSE,
         "outgrown"},
        {{.slowdown = 1.1, .cost_ns = 5000, .rss_bytes = 40 * MIB}, 0, COMPARED_WORSE, "outgrown"},
        {{.slowdown = 1.3, .cost_ns = 5000, .working_set = 3 * MIB, .rss_bytes = 40 * MIB},
         0,
         COMPARED_BETTER,
         "costs 5.0"},
        {{.slowdown = 1.3, .cost_ns = 5000, .working_set = 3 * MIB},
         1 << GATE_COST,
         COMPARED_WORSE,
         "costs 5.0"},
        {{.slowdown = 1.1, .working_set = 32 * MIB, .uncached_share = 0.85},
         0,
         COMPARED_BETTER,
         "less"},
        {{.slowdown = 2.5, .working_set = 4 * MIB}, 0, COMPARED_SAME, "no rise"},
        {{.slowdown = 2.5, .working_set = 4 * MIB},
         1 << GATE_WORKING_SET,
         COMPARED_WORSE,
         "from about 3 MiB to about 4 MiB"},
        {{.slowdown = 2.5, .working_set = 3.1 * MIB},
         1 << GATE_WORKING_SET,
         COMPARED_SAME,
         "working set"},
        {{.slowdown = 2.5}, 1 << GATE_WORKING_SET, COMPARED_UNDECIDED, "unknown"},
        {{.slowdown = 2.5, .most_held_bytes = 6 * MIB},
         0,
         COMPARED_UNDECIDED,
         "8 MiB is trusted only in the baseline"},
        {{.slowdown = 1.75, .sizes = 3},
         0,
         COMPARED_UNDECIDED,
         "6 MiB is trusted only in the baseline"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct simulation candidate = cases[i].candidate;
        candidate.runs = fits.runs;
        candidate.sweeps = fits.sweeps;
        candidate.noise = fits.noise;
        candidate.seed = candidate.side = 2;
        g_autoptr(Comparison) comparison =
            compare_curves(simulate_assessment(&fits), simulate_assessment(&candidate),
                           (struct comparison_rules){0.05, 1, cases[i].gates}, NULL);
        CHECK_EQUAL(comparison->outcome, cases[i].outcome);
        CHECK_HAS(comparison->sentence, cases[i].said);
    }
}

CU_TestInfo TESTS[] = {TEST(no_gate_passes_any_flaw_flat_or_sensitive),
                       TEST(few_misses_clear_flawed_work_but_give_it_no_cost),
                       TEST(no_short_phase_gets_an_all_clear),
                       TEST(a_slowdown_that_is_surely_there_needs_no_proof_of_being_flat),
                       TEST(strict_budgets_go_by_the_upper_bound),
                       TEST(a_working_set_that_may_be_larger_meets_no_budget),
                       TEST(a_figure_in_another_unit_passes_no_gate),
                       TEST(changes_get_their_outcomes),
                       CU_TEST_INFO_NULL};
