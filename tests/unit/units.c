#include "pirate/options/units.h"

#include "analysis/show/draw/ticks.h"
#include "pirate/recording/output.h"
#include "tests/support/check.h"

static const struct geometry CACHE = {32 << 20, 16, 64};

static void sizes_are_binary_however_spelled(void)
{
    static const char *const spellings[] = {"4M",     "4m",      "4MiB", "4MB", "4 mb",
                                            " 4096K", "4194304", "4.0M", "4Mi"};
    uint64_t bytes;
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
        CU_ASSERT(parse_size("-s", spellings[i], &bytes, NULL) && bytes == 4 << 20);
    CU_ASSERT(parse_size("-s", "1.5M", &bytes, NULL) && bytes == 1536 << 10);
}

static void doubtful_numbers_are_refused(void)
{
    static const char *const spellings[] = {"",      "M",   "-4M",  "4X",   "1,5M",
                                            "1.2.3", "nan", "0x10", "1e99", "99999999999T"};
    GError *error = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        CU_ASSERT_FALSE(parse_size("-s", spellings[i], &(uint64_t){0}, &error));
        CHECK_REFUSED(error, "is not a size");
    }
    CU_ASSERT_FALSE(parse_percentage("--threshold", "0.5", &(double){0}, &error));
    CHECK_REFUSED(error, "such as 5%");
}

static void times_take_units(void)
{
    uint64_t ns;
    CU_ASSERT(parse_duration("", "20ms", 1e9, &ns, NULL) && ns == 20000000);
    CU_ASSERT(parse_duration("", "1.5min", 1e9, &ns, NULL) && ns == 90000000000);
    CU_ASSERT(parse_duration("", "250", 1e3, &ns, NULL) && ns == 250000);
    CU_ASSERT(parse_duration("", "1m30s", 1e9, &ns, NULL) && ns == 90000000000);
    CU_ASSERT(parse_duration("", "10secs", 1e9, &ns, NULL) && ns == 10000000000);
    CU_ASSERT_FALSE(parse_duration("", "1m30", 1e9, &ns, NULL));
}

static void check_ways(const char *text, const char *expected)
{
    struct size_request request = {.kind = SIZES_IN_WAYS};
    struct sizes sizes = {0};
    g_autoptr(GString) ways = g_string_new(NULL);
    CU_ASSERT(parse_ways(text, &request, NULL) && plan_sizes(&request, &CACHE, &sizes, NULL));
    for (size_t i = 0; i < sizes.count; i++)
        g_string_append_printf(ways, "%u ", sizes.bytes[i] >> 21);
    CU_ASSERT_STRING_EQUAL(ways->str, expected);
}

static void ways_always_include_the_baseline(void)
{
    check_ways("4", "0 1 2 3 4 ");
    check_ways("2-4", "0 2 3 4 ");
    check_ways("8, 1,2,2,", "0 1 2 8 ");
}

static void a_default_range_has_about_ten_points(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 1000; i++) {
        struct geometry cache = {(uint64_t)g_rand_int_range(random, 1, 500) << 20,
                                 g_rand_int_range(random, 0, 49), 64};
        uint64_t held = cache.size_bytes / 100 * g_rand_int_range(random, 2, 101);
        struct sizes sizes = sizes_up_to(&cache, held);
        CU_ASSERT(sizes.count >= 6 && sizes.count <= 12);
        CU_ASSERT(sizes.bytes[0] == 0 && largest_size(&sizes) <= held &&
                  largest_size(&sizes) < cache.size_bytes);
    }
}

static void the_baseline_outgrows_the_private_cache_and_stays_small(void)
{
    static const struct {
        struct sizes sizes;
        int pirates;
        uint64_t extra_bytes, expected;
    } cases[] = {{{3, {0, 2 << 20, 24 << 20}}, 1, 512 << 10, 512 << 10},
                 {{3, {0, 4 << 20, 24 << 20}}, 2, 1 << 20, 1 << 20},
                 {{3, {0, 4 << 20, 24 << 20}}, 1, 0, 1 << 20}, /* an inclusive cache */
                 {{3, {0, 256 << 10, 24 << 20}}, 1, 512 << 10, 128 << 10},
                 {{2, {0, 4 << 20}}, 1, 512 << 10, 256 << 10},
                 {{1, {24 << 20}}, 1, 512 << 10, 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct placement placement = {.cache = {32 << 20, 16, 64},
                                      .private_bytes = 512 << 10,
                                      .extra_bytes = cases[i].extra_bytes};
        for (int cpu = 0; cpu < cases[i].pirates; cpu++)
            CPU_SET(cpu, &placement.pirates);
        CHECK_EQUAL(baseline_bytes(&cases[i].sizes, &placement), cases[i].expected);
    }
}

static void outputs_take_a_number(void)
{
    g_autofree char *padded = numbered_path("a%s-%03d.pb", 7);
    CU_ASSERT_STRING_EQUAL(padded, "a%s-007.pb");
    CU_ASSERT_PTR_NULL(numbered_path("100%n.pb", 7));
}

static void ticks_are_round_and_cover_the_range(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 1000; i++) {
        double low = pow(10, g_rand_double_range(random, -3, 9)),
               high = low * g_rand_double_range(random, 1.05, 50);
        struct ticks ticks = round_ticks(low, high, 8, false);
        long digit = lround(ticks.step / pow(10, floor(log10(ticks.step) + 1e-9)));
        CU_ASSERT(digit == 1 || digit == 2 || digit == 5);
        CU_ASSERT(ticks.first <= low && tick_at(&ticks, ticks.count - 1) >= high &&
                  ticks.count <= 10);
        CU_ASSERT_STRING_NOT_EQUAL(tick_label(&ticks, 0).text, tick_label(&ticks, 1).text);
    }
    struct ticks ticks = round_ticks(0.97, 1.15, 5, false);
    CU_ASSERT_STRING_EQUAL(tick_label(&ticks, 1).text, "1.00");
}

CU_TestInfo TESTS[] = {
    TEST(sizes_are_binary_however_spelled),
    TEST(doubtful_numbers_are_refused),
    TEST(times_take_units),
    TEST(ways_always_include_the_baseline),
    TEST(a_default_range_has_about_ten_points),
    TEST(the_baseline_outgrows_the_private_cache_and_stays_small),
    TEST(outputs_take_a_number),
    TEST(ticks_are_round_and_cover_the_range),
    CU_TEST_INFO_NULL,
};
