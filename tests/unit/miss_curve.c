/* The miss curve, on simulated probes of programs whose true curves are known. */
#include "analysis/assess/compare/comparison.h"
#include "analysis/assess/verdict.h"
#include "tests/support/check.h"
#include "tests/support/simulated_probes.h"
#include "tests/support/simulation.h"

#include <math.h>

static const double MIB = 1 << 20;

/* Of the simulated program: it touches each line so often. */
static double reads_per_s(const struct simulation *is)
{
    return is->working_set / PROBED_LINE_BYTES / is->touch_gap_ns * 1e9;
}

static double ratio_at(const Assessment *assessment, const struct simulation *is, double mib)
{
    return misses_in_cache(assessment->misses, mib * MIB).per_s.value / reads_per_s(is);
}

static struct simulation reader_of(double mib)
{
    return (struct simulation){.sweeps = 40,
                               .cache_bytes = 16 * MIB,
                               .working_set = mib * MIB,
                               .touch_gap_ns = mib * 200e3,
                               .followed = true};
}

static void random_reads_miss_what_does_not_fit(void)
{
    enum { TRIALS = 30, SIZES = 5 };
    double covered = 0, errors = 0;
    for (int seed = 1; seed <= TRIALS; seed++) {
        struct simulation is = reader_of(24);
        is.seed = seed;
        is.cold_bytes = 8 * MIB;
        is.uncached_share = 0.5;
        g_autoptr(Assessment) assessment = simulate_assessment(&is);
        for (int doublings = 0; doublings < SIZES; doublings++) {
            double mib = exp2(doublings), truth = 1 - mib / 24;
            struct misses found = misses_in_cache(assessment->misses, mib * MIB).per_s;
            CHECK_NEAR(found.value / reads_per_s(&is), truth, 0.2);
            errors += found.value / reads_per_s(&is) - truth;
            covered +=
                found.low <= truth * reads_per_s(&is) && truth * reads_per_s(&is) <= found.high;
        }
        CHECK_NEAR(ratio_at(assessment, &is, 32), 0, 0.001);
    }
    CHECK_NEAR(errors / TRIALS / SIZES, 0, 0.02);
    CHECK_BETWEEN(covered / TRIALS / SIZES, 0.9, 1);
}

static void a_cycle_misses_everything_until_it_fits(void)
{
    struct simulation is = reader_of(48);
    is.cyclic = true;
    is.uncached_share = 0.8;
    g_autoptr(Assessment) assessment = simulate_assessment(&is);
    CHECK_NEAR(ratio_at(assessment, &is, 2), 1, 0.12);
    CHECK_NEAR(ratio_at(assessment, &is, 32), 1, 0.12);
    CHECK_NEAR(ratio_at(assessment, &is, 64), 0, 0.001);
    CHECK_EQUAL(assessment->miss_shape.knee_count, 1);
    CHECK_NEAR(assessment->miss_shape.knees[0].bytes / MIB, 48, 5);
    CHECK_BETWEEN(assessment->miss_shape.knees[0].fall, 0.85, 1);
}

static void time_in_which_the_pirates_slow_it_counts_for_less(void)
{
    struct simulation is = reader_of(12);
    is.slowdown = 3;
    g_autoptr(Assessment) assessment = simulate_assessment(&is);
    CHECK_NEAR(ratio_at(assessment, &is, 6), 0.5, 0.06);
    CHECK_NEAR(ratio_at(assessment, &is, 9), 0.25, 0.06);
}

static void false_hits_in_cold_memory_are_taken_off(void)
{
    struct simulation is = reader_of(8);
    is.cold_bytes = 8 * MIB;
    is.false_hits = 0.02;
    is.sweeps = 200;
    g_autoptr(Assessment) assessment = simulate_assessment(&is);
    CHECK_NEAR(ratio_at(assessment, &is, 4), 0.5, 0.08);
    CHECK_NEAR(ratio_at(assessment, &is, 10), 0, 0.02);
}

static void the_curve_never_rises_and_reaches_four_times_the_cache(void)
{
    for (int seed = 1; seed <= 20; seed++) {
        struct simulation is = reader_of(5 * seed);
        is.seed = seed;
        is.sweeps = 3;
        is.cyclic = seed % 2;
        is.cold_bytes = 100 * MIB;
        g_autoptr(Assessment) assessment = simulate_assessment(&is);
        double sizes[MOST_CURVE_SIZES], before = INFINITY;
        size_t count = miss_curve_sizes(assessment->misses, sizes);
        CHECK_EQUAL(sizes[count - 1], 4 * is.cache_bytes);
        for (size_t i = 0; i < count; i++) {
            struct misses found = misses_in_cache(assessment->misses, sizes[i]).per_s;
            CHECK_BETWEEN(found.value, found.low, fmin(found.high, before));
            before = found.value;
        }
    }
}

static void the_misses_are_put_down_to_the_data_that_is_touched(void)
{
    struct simulation is = reader_of(8);
    is.cold_bytes = 32 * MIB;
    g_autoptr(Assessment) assessment = simulate_assessment(&is);
    uint32_t ids[MOST_CURVE_PARTS];
    CHECK_EQUAL(miss_curve_parts(assessment->misses, ids), 1);
    CHECK_EQUAL(ids[0], SIMULATED_TABLE_ID);
    CHECK_NEAR(misses_of_part(assessment->misses, ids[0], 4 * MIB).per_s.value / reads_per_s(&is),
               0.5, 0.08);
}

static void a_starved_program_gets_no_all_clear(void)
{
    struct simulation is = reader_of(10);
    g_autoptr(Assessment) fed = simulate_assessment(&is);
    CHECK_EQUAL(fed->miss_shape.appetite, APPETITE_MET);
    CHECK_EQUAL(fed->verdict, VERDICT_INSENSITIVE);
    is.uncached_share = 0.8;
    g_autoptr(Assessment) starved = simulate_assessment(&is);
    CHECK_EQUAL(starved->verdict, VERDICT_INCONCLUSIVE);
    CHECK_HAS(first_doubt(starved) ? first_doubt(starved)->code : NULL, "starved");
    CHECK_NEAR(starved->miss_shape.wanted_bytes / MIB, 10, 1.5);
    CHECK_HAS(starved->sentence, "It wants about");
    CU_ASSERT_FALSE(more_samples_could_decide(starved));
}

static enum outcome_of_comparison compare(struct simulation baseline, struct simulation candidate)
{
    candidate.seed++;
    g_autoptr(Comparison) comparison =
        compare_curves(simulate_assessment(&baseline), simulate_assessment(&candidate),
                       (struct comparison_rules){0.05, 1}, NULL);
    CHECK_EQUAL(comparison->candidate_unusable, comparison->outcome == COMPARED_UNDECIDED);
    return comparison->outcome;
}

static void a_starved_candidate_passes_only_if_it_misses_no_more(void)
{
    struct simulation starved = reader_of(10);
    starved.uncached_share = 0.8;
    CHECK_EQUAL(compare(starved, starved), COMPARED_SAME);
    CHECK_EQUAL(compare(reader_of(10), starved), COMPARED_UNDECIDED);
}

static void a_streaming_program_keeps_its_all_clear(void)
{
    struct simulation is = reader_of(200);
    is.cyclic = true;
    is.uncached_share = 0.99;
    g_autoptr(Assessment) assessment = simulate_assessment(&is);
    CHECK_EQUAL(assessment->miss_shape.appetite, APPETITE_STREAMING);
    CHECK_EQUAL(assessment->miss_shape.knee_count, 0);
    CHECK_EQUAL(assessment->verdict, VERDICT_INSENSITIVE);
}

static void without_long_spans_there_is_no_curve(void)
{
    struct simulation is = reader_of(8);
    is.followed = false;
    g_autoptr(Assessment) assessment = simulate_assessment(&is);
    CU_ASSERT_PTR_NULL(assessment->misses);
    CHECK_EQUAL(assessment->miss_shape.appetite, APPETITE_UNKNOWN);
}

CU_TestInfo TESTS[] = {TEST(random_reads_miss_what_does_not_fit),
                       TEST(a_cycle_misses_everything_until_it_fits),
                       TEST(time_in_which_the_pirates_slow_it_counts_for_less),
                       TEST(false_hits_in_cold_memory_are_taken_off),
                       TEST(the_curve_never_rises_and_reaches_four_times_the_cache),
                       TEST(the_misses_are_put_down_to_the_data_that_is_touched),
                       TEST(a_starved_program_gets_no_all_clear),
                       TEST(a_starved_candidate_passes_only_if_it_misses_no_more),
                       TEST(a_streaming_program_keeps_its_all_clear),
                       TEST(without_long_spans_there_is_no_curve),
                       CU_TEST_INFO_NULL};
