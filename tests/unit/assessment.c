#include "analysis/findings/notice.h"
#include "analysis/findings/wording.h"
#include "tests/support/check.h"
#include "tests/support/simulation.h"

static const struct point *top(const Assessment *found)
{
    return &found->curve->points[found->curve->count - 1];
}

static bool warns(const Assessment *found, const char *code)
{
    return findings_with_code(found->findings, code) != NULL;
}

static void verdicts_follow_the_bounds(void)
{
    static const struct {
        struct simulation simulation;
        enum verdict verdict;
        const char *said;
    } cases[] = {
        {{.slowdown = 1.16, .noise = 0.005}, VERDICT_SENSITIVE, "Taking 2 MiB costs it under 5%"},
        {{.noise = 0.02}, VERDICT_INSENSITIVE, "up to 8 MiB"},
        {{.noise = 0.3, .sweeps = 10}, VERDICT_INCONCLUSIVE, "a longer run"},
        {{.noise = 0.02, .unsettled = 1}, VERDICT_INCONCLUSIVE, "settle"},
        {{.slowdown = 0.8, .noise = 0.02}, VERDICT_INCONCLUSIVE, "slowed the baseline"},
        {{.slowdown = 1.05, .noise = 0.02},
         VERDICT_INCONCLUSIVE,
         "8 MiB taken the slowdown is 1.05"},
        {{.untimed = 1}, VERDICT_INCONCLUSIVE, "physical cache"},
        {{.by_io = 1, .tied_to_clock = 1}, VERDICT_INCONCLUSIVE, "follows the clock"},
        {{.tied_to_clock = 0.4, .noise = 0.02}, VERDICT_INCONCLUSIVE, "follows the clock"},
        {{.whole_runs = 1, .sweeps = 10, .tied_to_clock = 0.8},
         VERDICT_INCONCLUSIVE,
         "--work=rate:"},
        {{.whole_runs = 1, .sweeps = 10, .slowdown = 0.8, .tied_to_clock = 0.8},
         VERDICT_INCONCLUSIVE,
         "set time"},
        {{.whole_runs = 1, .sweeps = 10, .noise = 0.001}, VERDICT_INSENSITIVE, "up to 8 MiB"},
        {{.whole_runs = 1, .sweeps = 10, .figure = 1e6, .slowdown = 2},
         VERDICT_SENSITIVE,
         "2.00 times"},
        {{.whole_runs = 1, .sweeps = 10, .figure = 1e6}, VERDICT_INSENSITIVE, "up to 8 MiB"},
        {{.whole_runs = 1, .sweeps = 10, .figure = 1e6, .tied_to_clock = 1},
         VERDICT_INCONCLUSIVE,
         "may not measure speed"},
        {{.whole_runs = 1, .sweeps = 10, .figure = 1200, .slowdown = 2, .figure_unit_step = 1000},
         VERDICT_INCONCLUSIVE,
         "as if its unit had changed"},
        {{.figure = 1e6, .figures_lost = 1}, VERDICT_INCONCLUSIVE, "--budget"},
        {{.no_clock_test = 1}, VERDICT_INCONCLUSIVE, "clock test"},
        {{.no_clock_test = 1, .slowdown = 2}, VERDICT_SENSITIVE, "8 MiB"},
        {{.silent_after = 25}, VERDICT_INCONCLUSIVE, "% of its time that had steady progress"},
        {{.silent_after = 25, .slowdown = 2},
         VERDICT_SENSITIVE,
         "speaks for the part with steady progress"},
        {{.regions = 1, .outside_regions = 0.895}, VERDICT_INCONCLUSIVE, "10% of its time"},
        {{.by_io = 1, .silent_after = 42}, VERDICT_INCONCLUSIVE, "part of the job"},
        {{.slowdown = 3, .phase_sweeps = 30, .sweeps = 80, .settling_grows_at = 38},
         VERDICT_SENSITIVE,
         "8 MiB"},
        {{.slowdown = 2, .apart = 1}, VERDICT_INCONCLUSIVE, "never shared"},
        {{.slowdown = 2, .sweeps = 1}, VERDICT_INCONCLUSIVE, "single sweep"},
        {{.slowdown = 2, .most_held_bytes = 1 << 20}, VERDICT_INCONCLUSIVE, "no point"},
        {{.slowdown = 2, .hardware = 1, .by_cpi = 1}, VERDICT_SENSITIVE, "8 MiB"},
        {{.slowdown = 2, .hardware = 1, .by_cpi = 1, .never_waits = 1},
         VERDICT_INCONCLUSIVE,
         "no point"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Assessment) found = simulate_assessment(&cases[i].simulation);
        CHECK_EQUAL(found->verdict, cases[i].verdict);
        CHECK_HAS(found->sentence, cases[i].said);
    }
}

static void the_knee_is_where_the_curve_crosses(void)
{
    g_autoptr(Assessment) found = simulate_assessment(&(struct simulation){.slowdown = 1.16});
    CHECK_NEAR(found->knee_bytes, 2.5 * (1 << 20), 8192);
}

static void a_point_sits_at_what_was_held(void)
{
    g_autoptr(Assessment) found =
        simulate_assessment(&(struct simulation){.slowdown = 2, .most_held_bytes = 6 << 20});
    CHECK_EQUAL(top(found)->held_bytes, 6 << 20);
    CHECK_EQUAL(top(found)->available_bytes, 26 << 20);
    CHECK_EQUAL(top(found)->fault, FINDING_HELD_TOO_LITTLE);
    CHECK_EQUAL(found->curve->points[3].fault, FINDING_NONE);
    CU_ASSERT(warns(found, "not-held"));
}

static void samples_apart_do_not_flatten_the_curve(void)
{
    g_autoptr(Assessment) found =
        simulate_assessment(&(struct simulation){.slowdown = 3, .apart = 0.4});
    CHECK_NEAR(top(found)->slowdown.value, 3, 0.001);
    CU_ASSERT(warns(found, "apart"));
}

static void a_host_that_changed_is_named(void)
{
    g_autoptr(Assessment) calm = simulate_assessment(&(struct simulation){.load = 2});
    g_autoptr(Assessment) changed = simulate_assessment(&(struct simulation){.load_rise = 6});
    CU_ASSERT(!warns(calm, "host-changed") && warns(changed, "host-changed"));
}

static void settling_is_judged_for_the_work_that_is_reported(void)
{
    /* It moves no bytes, so they cannot tell. */
    g_autoptr(Curve) lagging =
        simulate_curve(&(struct simulation){.unsettled = 1, .hardware = 1}, NULL);
    g_autoptr(Curve) by_bytes = curve_read(lagging->reader, &(struct analysis_options){"io"}, NULL);
    CHECK_EQUAL(lagging->settling, SETTLING_FAILS);
    CHECK_EQUAL(by_bytes->settling, SETTLING_UNKNOWN);
}

static void a_cause_stays_whole_whatever_it_quotes(void)
{
    g_autoptr(Finding) finding = FINDING(FASTER, "beside `a; b`");
    g_autofree char *text = finding_text(finding), *advice = finding_advice(finding);
    CHECK_HAS(text, "beside `a; b` than at the baseline");
    CU_ASSERT_STRING_EQUAL(advice, "Measure again.");
}

static void a_stored_finding_keeps_its_words_and_its_command(void)
{
    g_autoptr(Finding) found =
        finding_suggest(FINDING(OWN_FIGURE), g_strsplit("pirate,a b,", ",", -1));
    Notice *notice = notice_of(found);
    g_autoptr(Finding) read = finding_of_notice(notice);
    message_free(notice);
    g_autofree char *text = finding_paragraph(read);
    CU_ASSERT_STRING_EQUAL(read->code, "own-figure");
    CU_ASSERT(g_strv_equal((const char **)read->command, (const char **)found->command));
    CU_ASSERT_STRING_EQUAL(text, "A number that the command prints seems to measure its speed. To "
                                 "measure by it: pirate 'a b' ''");
}

CU_TestInfo TESTS[] = {
    TEST(a_cause_stays_whole_whatever_it_quotes),
    TEST(a_stored_finding_keeps_its_words_and_its_command),
    TEST(verdicts_follow_the_bounds),
    TEST(the_knee_is_where_the_curve_crosses),
    TEST(a_point_sits_at_what_was_held),
    TEST(samples_apart_do_not_flatten_the_curve),
    TEST(a_host_that_changed_is_named),
    TEST(settling_is_judged_for_the_work_that_is_reported),
    CU_TEST_INFO_NULL,
};
