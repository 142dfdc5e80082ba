/* The figures for each part of the memory and each site, and the causes of a slowdown. */
#include "analysis/show/report/causes_report.h"
#include "tests/support/check.h"
#include "tests/support/simulation.h"

enum { MIB = 1 << 20 };

static const char HOT[] = "build_index (index.c:41)", COLD[] = "keep_history (index.c:42)";

static const struct simulation TWO_SITES = {.slowdown = 2,
                                            .sweeps = 120,
                                            .noise = 0.02,
                                            .working_set = 2 * MIB,
                                            .cold_bytes = 32 * MIB,
                                            .allocations = true};

static const struct data_rank *named(const GArray *ranks, const char *name)
{
    static const struct data_rank NONE = {.name = "none"};
    for (size_t i = 0; i < ranks->len; i++)
        if (g_str_equal(data_rank_at(ranks, i)->name, name))
            return data_rank_at(ranks, i);
    CU_FAIL("no such data");
    return &NONE;
}

static bool covers(struct bounded figure, double truth)
{
    return figure.low <= truth && truth <= figure.high;
}

static void sites_have_no_bias_and_their_intervals_cover_the_truth(void)
{
    enum { TRIALS = 40 };
    double covered[4] = {0}, held_bytes = 0, cold_bytes = 0, width_bytes = 0, misses_ratio = 0;
    for (int seed = 1; seed <= TRIALS; seed++) {
        struct simulation simulation = TWO_SITES;
        simulation.seed = seed;
        simulation.false_hits = 0.01;
        g_autoptr(Curve) curve = simulate_curve(&simulation, NULL);
        g_autoptr(DataRanking) ranking = rank_data(curve);
        const struct data_rank *hot = named(ranking->ranks, HOT),
                               *cold = named(ranking->ranks, COLD);
        covered[0] += covers(hot->of[DATA_LIVE], 2 * MIB);
        covered[1] += covers(hot->of[DATA_SQUEEZED], 1.125 * MIB);
        covered[2] += covers(cold->of[DATA_HELD], 0);
        covered[3] += covers(cold->of[DATA_SQUEEZED_MISSES], 0);
        held_bytes += hot->of[DATA_HELD].value / TRIALS;
        cold_bytes += cold->of[DATA_HELD].value / TRIALS;
        width_bytes += (hot->of[DATA_LIVE].high - hot->of[DATA_LIVE].low) / TRIALS;
        misses_ratio += hot->of[DATA_SQUEEZED_MISSES].value /
                        named(ranking->ranks, "table")->of[DATA_SQUEEZED_MISSES].value / TRIALS;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(covered); i++)
        CHECK_BETWEEN(covered[i] / TRIALS, 0.875, 1);
    CHECK_NEAR(held_bytes / MIB, 2, 0.08);
    CHECK_BETWEEN(cold_bytes / MIB, 0, 0.08); /* 0.32 with the false hits */
    CHECK_BETWEEN(width_bytes / MIB, 0.6, 0.8);
    CHECK_NEAR(misses_ratio, 1, 0.05);
}

static void the_parts_misses_add_up_to_the_points(void)
{
    struct simulation simulation = TWO_SITES;
    simulation.sizes = 2;
    simulation.sweeps = 3000;
    g_autoptr(Curve) curve = simulate_curve(&simulation, NULL);
    g_autoptr(DataRanking) ranking = rank_data(curve);
    CHECK_NEAR(named(ranking->ranks, "[heap]")->of[DATA_SQUEEZED_MISSES].value /
                   curve->points[1].misses_per_s.value,
               1, 0.03);
}

static char *paragraph_for(struct simulation simulation)
{
    g_autoptr(Assessment) assessment = simulate_assessment(&simulation);
    g_autoptr(Causes) causes = find_causes(assessment->curve);
    return causes_paragraph(assessment, causes);
}

static void the_first_cause_is_named_only_when_it_is_sure(void)
{
    struct simulation plain = TWO_SITES, flat = TWO_SITES, tied = TWO_SITES, beside = TWO_SITES;
    plain.allocations = 0;
    flat.slowdown = 1;
    tied.prefetched = 1;
    beside.prefetched = 3;
    g_autofree char *of_site = paragraph_for(TWO_SITES), *of_range = paragraph_for(plain),
                    *of_flat = paragraph_for(flat), *of_tied = paragraph_for(tied),
                    *of_neighbour = paragraph_for(beside);
    CHECK_HAS(of_site, "misses are in memory allocated by build_index (index.c:41).");
    CU_ASSERT(of_site && !strstr(of_site, "prefetchers"));
    CHECK_HAS(of_range, "misses are in table.");
    CU_ASSERT_PTR_NULL(of_flat);
    CU_ASSERT_PTR_NULL(of_tied);
    CHECK_HAS(of_neighbour, "prefetchers fetch beside the blocks of build_index");
}

static void what_is_only_prefetched_ranks_after_what_is_read(void)
{
    struct simulation beside = TWO_SITES;
    beside.prefetched = 3;
    g_autoptr(Curve) curve = simulate_curve(&beside, NULL);
    g_autoptr(DataRanking) ranking = rank_data(curve);
    const struct data_rank *hot = named(ranking->ranks, HOT), *cold = named(ranking->ranks, COLD);
    CU_ASSERT(hot < cold && hot->of[DATA_HELD].value < cold->of[DATA_HELD].value);
}

static void a_jackknife_of_a_mean_gives_students_interval(void)
{
    const double values[DATA_GROUPS] = {1, 2, 3, 4, 5}, weights[DATA_GROUPS] = {1, 1, 1, 1, 1};
    struct jackknife mean = jackknife_ratio(values, weights);
    CHECK_EQUAL(mean.values[WITH_ALL_GROUPS], 3);
    CHECK_NEAR(jackknife_margin(&mean, 0x1f), 2.776 * sqrt(2.5 / 5), 0.002);
    CU_ASSERT(isnan(jackknife_margin(&mean, 0x3)));
}

CU_TestInfo TESTS[] = {TEST(sites_have_no_bias_and_their_intervals_cover_the_truth),
                       TEST(the_parts_misses_add_up_to_the_points),
                       TEST(the_first_cause_is_named_only_when_it_is_sure),
                       TEST(what_is_only_prefetched_ranks_after_what_is_read),
                       TEST(a_jackknife_of_a_mean_gives_students_interval),
                       CU_TEST_INFO_NULL};
