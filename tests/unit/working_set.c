#include "analysis/causes/data_ranking.h"
#include "analysis/show/plot/curve_chart.h"
#include "base/statistics.h"
#include "tests/support/check.h"
#include "tests/support/simulation.h"

#include <math.h>

static const double MIB = 1 << 20;

static void intervals_cover_in_spite_of_false_hits(void)
{
    static const double cold_mib[] = {1, 64, 64, 2048},
                        false_hits[] = {0.01, 0.0002, 0.002, 0.0005};
    for (size_t world = 0; world < G_N_ELEMENTS(cold_mib); world++) {
        struct moments points = {0}, needs = {0}, unknown = {0};
        for (int seed = 0; seed < 100; seed++) {
            struct simulation is = {.seed = seed,
                                    .slowdown = 2,
                                    .sweeps = 25,
                                    .working_set = 3 * MIB,
                                    .uncached_share = 0.1,
                                    .cold_bytes = cold_mib[world] * MIB,
                                    .false_hits = false_hits[world]};
            g_autoptr(Assessment) found = simulate_assessment(&is);
            struct occupancy need = found->working_set.held;
            EACH_POINT (point, found->curve) {
                double truth = simulated_held_bytes(&is, point->slowdown.value);
                if (!isnan(point->target.bytes))
                    moments_add(&points, point->target.low_bytes <= truth &&
                                             truth <= point->target.high_bytes);
            }
            /* Unknown is allowed, but never a confident wrong figure. */
            if (found->working_set.bound != BOUND_UNKNOWN)
                moments_add(&needs, need.low_bytes <= 2.7 * MIB && 2.7 * MIB <= need.high_bytes);
            moments_add(&unknown, found->working_set.bound == BOUND_UNKNOWN);
        }
        printf("[covered %.1f%% and %.1f%%] ", 100 * points.mean, 100 * needs.mean);
        CHECK_BETWEEN(points.mean, 0.9, 1);
        CU_ASSERT(cold_mib[world] > 1000 || needs.mean >= 0.9);
        CHECK_NEAR(unknown.mean, cold_mib[world] > 1000, 0.05);
    }
}

static void each_kind_of_bound_is_told(void)
{
    const struct {
        struct simulation simulation;
        enum bound bound;
        double mib;
        const char *said;
    } cases[] = {
        {{.slowdown = 2.4},
         BOUND_MEASURED,
         4,
         "It needs about 4 MiB of cache. With 8 MiB taken, it held only 1."},
        {{.slowdown = 2.4, .uncached_share = 0.5}, BOUND_AT_LEAST, 2, "short already"},
        {{.slowdown = 1}, BOUND_AT_MOST, 4, "lost no measurable part"},
        {{.slowdown = 1}, BOUND_AT_MOST, 4, "at most 4 MiB of cache."},
        {{.slowdown = 1, .uncached_share = 0.5}, BOUND_AT_MOST, 2, "to run as fast as it did here"},
        {{.slowdown = 1,
          .by_io = true,
          .bursts = true,
          .touch_gap_ns = 1e4,
          .uncached_share = 0.01},
         BOUND_AT_MOST,
         4,
         "of cache to run as fast"},
        {{.slowdown = 1.04, .no_clock_test = true},
         BOUND_AT_MOST,
         4,
         "missed. It needs at most 4 MiB"},
        {{.slowdown = 1, .hungry_from = 35, .runs = 12},
         BOUND_AT_MOST,
         4,
         "of cache in its hungriest phase"},
        {{.slowdown = 2, .apart = 1}, BOUND_UNKNOWN, NAN, "never shared"},
        {{.slowdown = 2, .cold_bytes = 4096 * MIB, .false_hits = 0.01},
         BOUND_UNKNOWN,
         NAN,
         "Sensitive: it takes"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct simulation simulation = cases[i].simulation;
        simulation.working_set = 4 * MIB;
        g_autoptr(Assessment) found = simulate_assessment(&simulation);
        CHECK_EQUAL(found->working_set.bound, cases[i].bound);
        CU_ASSERT(isnan(cases[i].mib)
                      ? isnan(found->working_set.held.bytes)
                      : fabs(found->working_set.held.bytes / MIB - cases[i].mib) < 0.08);
        CHECK_HAS(found->sentence, cases[i].said);
    }
}

static void a_wide_interval_gives_a_sensitive_program_a_bound_and_no_figure(void)
{
    int wide_bounds = 0;
    for (int sweeps = 16; sweeps <= 640; sweeps += sweeps / 3) {
        g_autoptr(Assessment) found =
            simulate_assessment(&(struct simulation){.slowdown = 2,
                                                     .sweeps = sweeps,
                                                     .working_set = 4 * MIB,
                                                     .cold_bytes = 64 * MIB,
                                                     .false_hits = 0.025});
        struct occupancy need = found->working_set.held;
        if (found->working_set.bound == BOUND_UNKNOWN)
            continue;
        bool wide = need.high_bytes > 1.25 * need.bytes;
        wide_bounds += wide;
        CU_ASSERT(!wide || found->working_set.bound != BOUND_MEASURED);
        CHECK_BETWEEN(need.high_bytes / need.bytes, 1, 1.5);
        CHECK_BETWEEN(4 * MIB, need.low_bytes, need.high_bytes);
    }
    CU_ASSERT(wide_bounds > 0);
}

static void false_hits_do_not_rank_cold_data(void)
{
    g_autoptr(Curve) curve = simulate_curve(&(struct simulation){.slowdown = 2,
                                                                 .sweeps = 400,
                                                                 .working_set = 2 * MIB,
                                                                 .cold_bytes = 64 * MIB,
                                                                 .false_hits = 0.01},
                                            NULL);
    g_autoptr(DataRanking) ranking = rank_data(curve);
    const struct data_rank *heap = (struct data_rank *)ranking->ranks->data, *table = heap + 1;
    if (heap->mapping) /* what is left of the rest may be a little under nothing */
        table = heap++;
    CHECK_EQUAL(ranking->ranks->len, 2);
    CHECK_HAS(table->mapping, heap->name);
    CHECK_EQUAL(heap->of[DATA_RESIDENT].value / MIB, 66);
    CHECK_NEAR(heap->of[DATA_HELD].value / MIB, 2, 0.25); /* 2.8 with them */
    CHECK_NEAR(table->of[DATA_HELD].value / MIB, 2, 0.02);
    CHECK_NEAR(table->of[DATA_SQUEEZED].value / MIB, 1.125, 0.03);
}

static Times times_at(uint32_t *step, uint32_t *count, uint64_t *bytes)
{
    return (Times){.n_steps = 1,
                   .steps = step,
                   .n_counts = 1,
                   .counts = count,
                   .n_bytes = bytes != NULL,
                   .bytes = bytes};
}

/* All of 2 MiB hits, out of 8, with references of these steps. */
static struct occupancy held_by_references(uint32_t memory, uint32_t shared, uint32_t private)
{
    uint32_t count = 1000;
    Times in_memory = times_at(&memory, &count, NULL), in_shared = times_at(&shared, &count, NULL),
          in_private = times_at(&private, &count, NULL),
          first = {.n_steps = 2,
                   .steps = (uint32_t[]){50, 70},
                   .n_counts = 2,
                   .counts = (uint32_t[]){10000, 30000},
                   .n_bytes = 2,
                   .bytes = (uint64_t[]){2000 << 20, 6000ULL << 20}};
    Probes probes = {.in_memory = &in_memory,
                     .in_shared = &in_shared,
                     .in_private = &in_private,
                     .first = &first,
                     .rounds = 1000};
    struct occupancy_sums sums = occupancy_of(&(PerfCtrDump){.probes = &probes});
    return occupancy_estimate(
        &sums, &(struct occupancy_controls){.private_bytes = MIB, .all_caches_bytes = 32 * MIB});
}

static void references_decide_what_a_hit_is(void)
{
    CHECK_NEAR(held_by_references(70, 50, 55).bytes / MIB, 2, 1e-9);
    CHECK_EQUAL(held_by_references(70, 50, 55).unseen_bytes, 0);
    /* The CPUs are apart. */
    CU_ASSERT(isnan(held_by_references(70, 70, 75).bytes));
    /* Or the references were disturbed. */
    CU_ASSERT(isnan(held_by_references(70, 68, 68).bytes));
    /* Another core's private cache is as slow as memory. */
    struct occupancy held = held_by_references(70, 50, 70);
    CHECK_EQUAL(held.unseen_bytes, MIB);
    CHECK_BETWEEN(held.high_bytes / MIB, 3, 3.1);
}

static void several_pirates_do_not_enlarge_the_targets_private_cache(void)
{
    PerfHeader header = {.p_setup =
                             &(PerfHeader__PirateSetup){.n_pirates = 4, .private_bytes = 4 << 20},
                         .t_setup = &(PerfHeader__TargetSetup){.n_cpus = 1}};
    CHECK_EQUAL(occupancy_controls_for(&header).private_bytes, MIB);
}

static void a_bound_covers_a_short_hungry_phase(void)
{
    for (int seed = 0; seed < 20; seed++) {
        g_autoptr(Assessment) found =
            simulate_assessment(&(struct simulation){.seed = seed,
                                                     .working_set = 4 * MIB,
                                                     .burst_at = 0.1 + 0.04 * seed,
                                                     .burst_share = 0.01,
                                                     .burst_slowdown = 1.2});
        CU_ASSERT(found->working_set.of_a_phase);
        CHECK_BETWEEN(working_set_bytes(&found->working_set) / MIB, 3.5, 4.5);
    }
}

static void a_need_that_cannot_explain_the_slowdown_is_withheld(void)
{
    g_autoptr(Assessment) found =
        simulate_assessment(&(struct simulation){.slowdown = 2, .working_set = 36 << 10});
    ((Tally *)found->curve->tally)->occupancy.private_bytes = MIB / 2;
    CHECK_EQUAL(find_working_set(found).bound, BOUND_UNKNOWN);
    ((Tally *)found->curve->tally)->occupancy.private_bytes = 32 << 10;
    CHECK_EQUAL(find_working_set(found).bound, BOUND_MEASURED);
}

static void more_than_the_caches_hold_is_no_figure(void)
{
    g_autoptr(Curve) curve = simulate_curve(&(struct simulation){.working_set = 52 * MIB}, NULL);
    g_autoptr(DataRanking) ranking = rank_data(curve);
    CU_ASSERT(isnan(curve_point_at(curve, 0)->target.bytes));
    CHECK_EQUAL(ranking->ranks->len, 0);
}

static void a_starved_program_is_bounded_by_its_private_cache(void)
{
    for (int starved = 0; starved < 2; starved++) {
        g_autoptr(Assessment) found = simulate_assessment(&(struct simulation){
            .slowdown = 1, .working_set = MIB, .uncached_share = 0.4 * starved});
        ((Tally *)found->curve->tally)->occupancy.private_bytes = 2 * MIB;
        struct working_set need = find_working_set(found);
        CHECK_NEAR(working_set_bytes(&need) / MIB, starved ? 2 : 1, 0.1);
    }
}

static void hot_memory_that_is_mostly_missed_is_no_sign_of_fitting(void)
{
    g_autoptr(Assessment) found =
        simulate_assessment(&(struct simulation){.slowdown = 1, .working_set = MIB});
    CU_ASSERT(is_seen_to_fit(found));
    ((struct point *)curve_point_at(found->curve, 0))->target.reused_bytes = MIB / 5;
    CU_ASSERT_FALSE(is_seen_to_fit(found));
}

static void the_baseline_alone_is_no_true_curve(void)
{
    g_autoptr(Assessment) found =
        simulate_assessment(&(struct simulation){.slowdown = 2, .working_set = MIB});
    g_autoptr(GPtrArray) alone = g_ptr_array_new();
    g_ptr_array_add(alone, found);
    CU_ASSERT(has_true_curve(alone));
    EACH_POINT (point, found->curve)
        if (!is_baseline(point->condition))
            ((struct point *)point)->target.high_bytes = INFINITY;
    CU_ASSERT_FALSE(has_true_curve(alone));
}

static void the_axis_of_a_true_curve_reaches_the_need(void)
{
    g_autoptr(Assessment) found =
        simulate_assessment(&(struct simulation){.slowdown = 2, .working_set = MIB});
    g_autoptr(GPtrArray) alone = g_ptr_array_new();
    g_ptr_array_add(alone, found);
    found->working_set.bound = BOUND_AT_MOST;
    found->working_set.held.high_bytes = 5 * MIB;
    Chart *chart = curve_chart(alone, &(struct chart_request){.axis = AXIS_TARGET}, NULL);
    CHECK_EQUAL(chart->x.most, 5);
    chart_free(chart);
}

CU_TestInfo TESTS[] = {TEST(the_axis_of_a_true_curve_reaches_the_need),
                       TEST(the_baseline_alone_is_no_true_curve),
                       TEST(hot_memory_that_is_mostly_missed_is_no_sign_of_fitting),
                       TEST(a_starved_program_is_bounded_by_its_private_cache),
                       TEST(references_decide_what_a_hit_is),
                       TEST(several_pirates_do_not_enlarge_the_targets_private_cache),
                       TEST(a_bound_covers_a_short_hungry_phase),
                       TEST(a_need_that_cannot_explain_the_slowdown_is_withheld),
                       TEST(more_than_the_caches_hold_is_no_figure),
                       TEST(intervals_cover_in_spite_of_false_hits),
                       TEST(each_kind_of_bound_is_told),
                       TEST(a_wide_interval_gives_a_sensitive_program_a_bound_and_no_figure),
                       TEST(false_hits_do_not_rank_cold_data),
                       CU_TEST_INFO_NULL};
