#include "analysis/curve/data_ranking.h"
#include "analysis/show/plot/curve_chart.h"
#include "base/statistics.h"
#include "tests/support/check.h"
#include "tests/support/simulated_probes.h"
#include "tests/support/simulation.h"

#include <math.h>

static const double MIB = 1 << 20;

static void intervals_cover_in_spite_of_false_hits(void)
{
    static const double cold_mib[] = {1, 64, 64, 2048},
                        false_hits[] = {0.02, 0.0005, 0.005, 0.0005};
    for (size_t world = 0; world < G_N_ELEMENTS(cold_mib); world++) {
        struct moments points = {0}, needs = {0}, unknown = {0};
        for (int seed = 0; seed < 200; seed++) {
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
                moments_add(&points,
                            point->target.low_bytes <= truth && truth <= point->target.high_bytes);
            }
            /* Unknown is allowed, but never a confident wrong figure. */
            moments_add(&needs, !(need.low_bytes > 2.7 * MIB || need.high_bytes < 2.7 * MIB));
            moments_add(&unknown, found->working_set.bound == BOUND_UNKNOWN);
        }
        printf("[covered %.1f%% and %.1f%%] ", 100 * points.mean, 100 * needs.mean);
        CHECK_BETWEEN(points.mean, 0.9, 1);
        CHECK_BETWEEN(needs.mean, 0.9, 1);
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
         "It needs about 4 MiB of cache. With 8 MiB taken, it held only 1.13 MiB"},
        {{.slowdown = 2.4, .uncached_share = 0.5}, BOUND_AT_LEAST, 2, "short already"},
        {{.slowdown = 1}, BOUND_AT_MOST, 4, "lost no measurable part"},
        {{.slowdown = 1}, BOUND_AT_MOST, 4, "at most 4 MiB of cache."},
        {{.slowdown = 1, .uncached_share = 0.5}, BOUND_AT_MOST, 2, "to run as fast as it did here"},
        {{.slowdown = 2, .by_io = 1, .bursts = 1},
         BOUND_AT_MOST,
         4,
         "at most 4 MiB of cache to run as fast"},
        {{.slowdown = 1.04, .no_clock_test = 1},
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
    const struct {
        double uncached_share, false_hits, mib;
        enum bound bound;
    } cases[] = {{0, 0.025, 4, BOUND_AT_MOST}, {0.5, 0.018, 2, BOUND_AT_LEAST}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Assessment) found =
            simulate_assessment(&(struct simulation){.slowdown = 2,
                                                     .sweeps = 2000,
                                                     .working_set = 4 * MIB,
                                                     .uncached_share = cases[i].uncached_share,
                                                     .cold_bytes = 64 * MIB,
                                                     .false_hits = cases[i].false_hits});
        struct occupancy need = found->working_set.held;
        CHECK_EQUAL(found->working_set.bound, cases[i].bound);
        CHECK_BETWEEN(need.high_bytes / need.bytes, 1.25, 1.5);
        CHECK_BETWEEN(cases[i].mib * MIB, need.low_bytes, need.high_bytes);
    }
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
    CHECK_EQUAL(ranking->ranks->len, 2);
    CHECK_HAS(table->mapping, heap->name);
    CHECK_EQUAL(heap->resident_bytes / MIB, 66);
    CHECK_NEAR(heap->cached_bytes / MIB, 2, 0.25); /* 2.8 with them */
    CHECK_NEAR(table->cached_bytes / MIB, 2, 0.02);
    CHECK_NEAR(table->squeezed_bytes / MIB, 1.125, 0.03);
}

static void a_private_cache_that_cannot_be_seen_into_widens_the_interval(void)
{
    struct occupancy_sums sums = {
        .of[ALL_SAMPLES].strata = {{1000, 0, 1000 * MIB / 4, 1000 * MIB / 4},
                                   {1000, 0, 8000 * MIB}}};
    struct occupancy_controls controls = {.of[ALL_SAMPLES].controls = 1e6, .private_bytes = MIB};
    CHECK_EQUAL(occupancy_estimate(&sums, &controls).unseen_bytes, 0);
    controls.of[ALL_SAMPLES].false_hits[0] = 3e5;
    struct occupancy held = occupancy_estimate(&sums, &controls);
    CHECK_NEAR(held.unseen_bytes / MIB, 0.75, 0.001);
    CHECK_BETWEEN(held.high_bytes / MIB, 1, 1.1);
    /* With the limit held down, 0.6 MiB of 3 that are in use read as misses. */
    controls.of[ALL_SAMPLES].false_hits[0] = 0;
    sums.of[ALL_SAMPLES].strata[0].bytes = 1000 * 3 * MIB;
    sums.of[ALL_SAMPLES].strata[0].hit_bytes = 1000 * 2.4 * MIB;
    sums.of[ALL_SAMPLES].private_hidden = sums.of[ALL_SAMPLES].samples = 1;
    CHECK_NEAR(occupancy_estimate(&sums, &controls).unseen_bytes / MIB, 0.6, 0.001);
}

static void cold_memory_takes_nothing_from_what_hot_memory_holds(void)
{
    /* By chance, its probes had half as many false hits as the controls. */
    struct occupancy_sums sums = {
        .of[ALL_SAMPLES].strata = {{1e4, 1e4, 1e4 * 3 * MIB, 1e4 * 3 * MIB},
                                   {2e4, 10, 2e4 * 2048 * MIB, 10 * 2048 * MIB}}};
    struct occupancy_controls controls = {.of[ALL_SAMPLES] = {1e4, {10, 10}}};
    struct occupancy held = occupancy_estimate(&sums, &controls);
    CHECK_NEAR(held.bytes / MIB, 3, 0.001); /* 2 otherwise */
    CHECK_BETWEEN(held.low_bytes / MIB, 2.9, 3);
    CHECK_BETWEEN(held.high_bytes / MIB, 4, 6);
}

/* One sample in `calm_every` has few false hits. The others dropped most of their probes. */
static struct occupancy estimate_under_noise(GRand *random, int calm_every, double false_hits)
{
    struct occupancy_sums sums = {0};
    struct occupancy_controls controls = {0};
    for (int sample = 1; sample <= 100; sample++) {
        struct simulated_probes probes;
        bool calm = sample % calm_every == 0;
        PerfCtrDump frame = {.occupancy = simulate_probes(&probes, random, 2 * MIB, 3 * MIB,
                                                          8 * MIB, calm ? 0.002 : false_hits)};
        FIELD_SET(frame.occupancy, noisy_probes, calm ? 50 : 1000);
        occupancy_add(&sums, &frame);
        occupancy_add_controls(&controls, &frame);
    }
    return occupancy_estimate(&sums, &controls);
}

static void calm_samples_are_not_drowned_by_noisy_ones(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int covered = 0;
    for (int trial = 0; trial < 100; trial++) {
        struct occupancy some = estimate_under_noise(random, 5, 0.15),
                         none = estimate_under_noise(random, 1000, 0.15);
        covered += some.low_bytes <= 2 * MIB && 2 * MIB <= some.high_bytes;
        CU_ASSERT(occupancy_is_useful(some, 32 * MIB) && !occupancy_is_useful(none, 32 * MIB));
        CHECK_BETWEEN(none.high_bytes / MIB, 2, 8);
    }
    CHECK_BETWEEN(covered, 90, 100);
    /* Nor by so many false hits that all the samples together give no figure. */
    CHECK_NEAR(estimate_under_noise(random, 5, 0.8).bytes / MIB, 2, 0.1);
}

static void a_stretch_with_more_false_hits_is_not_taken_to_hold_more(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct occupancy_sums stretches[2] = {0};
    struct occupancy_controls controls = {0};
    for (int sample = 0; sample < 400; sample++) {
        struct simulated_probes probes;
        bool rough = sample < 50;
        PerfCtrDump frame = {.occupancy = simulate_probes(&probes, random, 2 * MIB, 3 * MIB,
                                                          16 * MIB, rough ? 0.15 : 0.002)};
        occupancy_add(&stretches[rough], &frame);
        occupancy_add_controls(&controls, &frame);
    }
    for (int rough = 0; rough < 2; rough++) {
        struct occupancy held = occupancy_estimate(&stretches[rough], &controls);
        CHECK_BETWEEN(2 * MIB, held.low_bytes, held.high_bytes);
    }
    CHECK_NEAR(occupancy_estimate(&stretches[0], &controls).bytes / MIB, 2, 0.03);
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

/* A fifth of its memory is cached, and a fifth is taken for hot by chance. */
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
                       TEST(calm_samples_are_not_drowned_by_noisy_ones),
                       TEST(a_stretch_with_more_false_hits_is_not_taken_to_hold_more),
                       TEST(intervals_cover_in_spite_of_false_hits),
                       TEST(cold_memory_takes_nothing_from_what_hot_memory_holds),
                       TEST(each_kind_of_bound_is_told),
                       TEST(a_wide_interval_gives_a_sensitive_program_a_bound_and_no_figure),
                       TEST(false_hits_do_not_rank_cold_data),
                       TEST(a_private_cache_that_cannot_be_seen_into_widens_the_interval),
                       CU_TEST_INFO_NULL};
