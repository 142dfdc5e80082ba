#include "analysis/assess/verdict.h"
#include "analysis/findings/notice.h"
#include "analysis/findings/wording.h"
#include "proto/command_line.h"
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
        {{.noise = 0.3, .sweeps = 10},
         VERDICT_INCONCLUSIVE,
         "for a sure verdict, measure for about"},
        {{.noise = 0.02, .unsettled = 1}, VERDICT_INCONCLUSIVE, "settle"},
        {{.slowdown = 0.8, .noise = 0.02}, VERDICT_INCONCLUSIVE, "slowed the baseline"},
        {{.slowdown = 1.05, .noise = 0.02},
         VERDICT_INCONCLUSIVE,
         "It slows by 4% to 5.4% with 8 MiB"},
        {{.untimed = true}, VERDICT_INCONCLUSIVE, "physical cache"},
        {{.by_io = true, .tied_to_clock = 1}, VERDICT_INCONCLUSIVE, "follows the clock"},
        {{.tied_to_clock = 0.4, .noise = 0.02}, VERDICT_INCONCLUSIVE, "follows the clock"},
        {{.whole_runs = true, .sweeps = 10, .tied_to_clock = 0.8},
         VERDICT_INCONCLUSIVE,
         "--work=rate:"},
        {{.whole_runs = true, .sweeps = 10, .slowdown = 0.8, .tied_to_clock = 0.8},
         VERDICT_INCONCLUSIVE,
         "set time"},
        {{.whole_runs = true, .sweeps = 10, .noise = 0.001}, VERDICT_INSENSITIVE, "up to 8 MiB"},
        {{.whole_runs = true, .sweeps = 10, .figure = 1e6, .slowdown = 2},
         VERDICT_SENSITIVE,
         "2.00 times"},
        {{.whole_runs = true, .sweeps = 10, .figure = 1e6}, VERDICT_INSENSITIVE, "up to 8 MiB"},
        {{.whole_runs = true, .sweeps = 10, .figure = 1e6, .tied_to_clock = 1},
         VERDICT_INCONCLUSIVE,
         "may not measure speed"},
        {{.whole_runs = true,
          .sweeps = 10,
          .figure = 1200,
          .slowdown = 2,
          .figure_unit_step = 1000},
         VERDICT_INCONCLUSIVE,
         "as if its unit had changed"},
        {{.figure = 1e6, .figures_lost = 1}, VERDICT_INCONCLUSIVE, "--budget"},
        {{.no_clock_test = true}, VERDICT_INCONCLUSIVE, "clock test"},
        {{.no_clock_test = true, .slowdown = 2}, VERDICT_SENSITIVE, "8 MiB"},
        {{.silent_after = 25}, VERDICT_INCONCLUSIVE, "% of its time that had steady progress"},
        {{.silent_after = 25, .slowdown = 2},
         VERDICT_SENSITIVE,
         "speaks for the part with steady progress"},
        {{.regions = true, .outside_regions = 0.895}, VERDICT_INCONCLUSIVE, "10% of its time"},
        {{.by_io = true, .silent_after = 42}, VERDICT_INCONCLUSIVE, "part of the job"},
        {{.slowdown = 3, .phase_sweeps = 30, .sweeps = 80, .settling_grows_at = 38},
         VERDICT_SENSITIVE,
         "8 MiB"},
        {{.slowdown = 2, .apart = 1}, VERDICT_INCONCLUSIVE, "never shared"},
        {{.slowdown = 2, .sweeps = 1}, VERDICT_INCONCLUSIVE, "single sweep"},
        {{.slowdown = 2, .most_held_bytes = 1 << 20}, VERDICT_INCONCLUSIVE, "no point"},
        {{.slowdown = 2, .hardware = true, .by_cpi = true}, VERDICT_SENSITIVE, "8 MiB"},
        {{.slowdown = 2, .hardware = true, .by_cpi = true, .never_waits = true},
         VERDICT_INCONCLUSIVE,
         "no point"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Assessment) found = simulate_assessment(&cases[i].simulation);
        CHECK_EQUAL(found->verdict, cases[i].verdict);
        CHECK_HAS(found->sentence, cases[i].said);
    }
}

static void the_opening_is_short_and_has_no_doubts_or_commands(void)
{
    enum { LONGEST = 120 };
    static const struct simulation cases[] = {
        {.slowdown = 1.24, .noise = 0.05, .working_set = 4 << 20},
        {.slowdown = 1.11, .noise = 0.01, .rss_bytes = 512 << 20},
        {.slowdown = 1.06, .noise = 0.05},
        {.slowdown = 2, .untimed = true},
        {.bandit = 1.4, .neighbour = 2},
        {.tied_to_clock = 1},
        {.apart = 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Assessment) found = simulate_assessment(&cases[i]);
        const Finding *doubt = first_doubt(found);
        for (char **line = found->opening; line < found->opening + OPENING_LINES; line++)
            CU_ASSERT(!*line || (strlen(*line) <= LONGEST && !strstr(*line, "pirate -") &&
                                 !(doubt && strstr(*line, doubt->cause))));
        CU_ASSERT_PTR_NOT_NULL(found->opening[COST_LINE]);
    }
}

static void a_largest_size_that_is_surely_slower_decides_among_any_number(void)
{
    int slowed = 0;
    for (int seed = 0; seed < 100; seed++) {
        g_autoptr(Assessment) found = simulate_assessment(&(struct simulation){
            .seed = seed, .sizes = 12, .sweeps = 12, .slowdown = 1.2, .noise = 0.12});
        slowed += top(found)->slowdown_low > NOTICEABLE_SLOWDOWN;
        CU_ASSERT(top(found)->slowdown_low <= NOTICEABLE_SLOWDOWN ||
                  found->verdict == VERDICT_SENSITIVE);
    }
    CHECK_BETWEEN(slowed, 20, 90);
}

static struct point measured_at(double mib, double slowdown, double log_error)
{
    struct point point = {.condition = cache_taken((uint64_t)mib << 20),
                          .held_bytes = mib * (1 << 20),
                          .slowdown = {slowdown, log_error, 20}};
    point.slowdown_low = slowdown_bound(point.slowdown, INTERVAL_MISS, -1);
    point.slowdown_high = slowdown_bound(point.slowdown, INTERVAL_MISS, +1);
    return point;
}

static void a_size_that_is_high_by_chance_does_not_give_the_figure(void)
{
    struct point sizes[] = {measured_at(4, 1.7, 0.15), measured_at(8, 1.25, 0.1)};
    struct point told = telling_point((struct points){sizes, sizes + 2});
    CHECK_EQUAL(told.condition.level, sizes[1].condition.level);
    CHECK_NEAR(told.slowdown.value, 1.25, 1e-9);
    CHECK_BETWEEN(told.slowdown_low, NOTICEABLE_SLOWDOWN, sizes[0].slowdown_low);
    sizes[0] = measured_at(4, 1.7, 0.01);
    CHECK_NEAR(telling_point((struct points){sizes, sizes + 2}).slowdown.value, 1.7, 1e-9);
}

static void the_time_that_is_asked_for_mostly_decides(void)
{
    double asked = 0, decided = 0;
    for (int seed = 0; seed < 60; seed++) {
        struct simulation job = {.seed = seed, .sizes = 2, .slowdown = 1.08, .noise = 0.1};
        g_autoptr(Assessment) first = simulate_assessment(&job);
        double times = 1 + first->until_sure_ns / first->curve->elapsed_ns;
        if (!(times < 50))
            continue;
        job.seed += 1000;
        job.sweeps = lround(50 * times);
        g_autoptr(Assessment) longer = simulate_assessment(&job);
        asked++;
        decided += longer->verdict == VERDICT_SENSITIVE;
    }
    CHECK_BETWEEN(asked, 20, 60);
    CHECK_BETWEEN(decided / asked, 0.6, 1);
}

static void a_rough_estimate_near_the_line_asks_for_no_hours(void)
{
    int rough = 0;
    for (int seed = 0; seed < 60; seed++) {
        g_autoptr(Assessment) found = simulate_assessment(&(struct simulation){
            .seed = seed, .sizes = 2, .slowdown = 1.06, .noise = 0.3, .sweeps = 16});
        const struct point *point = curve_worst_point(found->curve);
        if (isnan(found->until_sure_ns) || point->slowdown_high < 1.15 * point->slowdown.value)
            continue;
        rough++;
        CHECK_BETWEEN(found->until_sure_ns / found->curve->elapsed_ns, 1, 20);
    }
    CHECK_BETWEEN(rough, 20, 60);
}

static void one_size_says_nothing_of_smaller_ones(void)
{
    g_autoptr(Assessment) found =
        simulate_assessment(&(struct simulation){.sizes = 2, .slowdown = 2});
    CHECK_EQUAL(found->verdict, VERDICT_SENSITIVE);
    CU_ASSERT(!strstr(found->sentence, "Taking") && !strstr(found->sentence, "reaches 5%"));
}

static void the_text_has_the_answers_of_the_json(void)
{
    g_autoptr(Assessment) sure = simulate_assessment(&(struct simulation){.slowdown = 2});
    CHECK_EQUAL(sure->limited_by, LIMITED_CACHE);
    CHECK_HAS(sure->sentence, "It is limited by cache; memory bandwidth was not tested.");
    g_autoptr(Assessment) between =
        simulate_assessment(&(struct simulation){.slowdown = 1.05, .noise = 0.02});
    CHECK_EQUAL(between->safe_bytes, 6 << 20);
    CHECK_HAS(between->sentence, "Taking 6 MiB costs it under 5%.");
}

static void a_service_is_not_told_to_use_whole_runs(void)
{
    for (int attached = 0; attached <= 1; attached++) {
        g_autofree char *path = g_strdup(scratch_path("paceless.pb"));
        simulate_to_file(&(struct simulation){.attached = attached}, path, NULL);
        g_autoptr(Assessment) found =
            assess(curve_open(path, &(struct analysis_options){"pace"}, NULL));
        CHECK_EQUAL(strstr(obstacle_of(found)->remedy, "--work=run") != NULL, !attached);
    }
}

static void a_suggested_command_keeps_the_first_recording(void)
{
    PerfHeader header = PERF_HEADER__INIT;
    PerfHeader__TargetSetup target = PERF_HEADER__TARGET_SETUP__INIT;
    FIELD_SET(&target, attached_pid, 7);
    header.t_setup = &target;
    header.options = (ProtobufCBinaryData[]){bytes_of("-o"), bytes_of("a.pb"), bytes_of("-p"),
                                             bytes_of("7"), bytes_of("--duration=5s")};
    header.n_options = 5;
    g_auto(GStrv) words = repeat_command(&header, "a.pb", (const char *[]){"--duration=9s", NULL});
    g_autofree char *command = text_command(words);
    CU_ASSERT_STRING_EQUAL(command, "pirate -p 7 --duration=9s -o a-again.pb");
}

static void the_knee_is_where_the_curve_crosses(void)
{
    g_autoptr(Assessment) found = simulate_assessment(&(struct simulation){.slowdown = 1.16});
    CHECK_NEAR(found->knee_bytes, 2.5 * (1 << 20), 8192);
    CU_ASSERT(!found->knee_is_bound);
}

static void a_bound_on_the_knee_is_a_size_that_surely_slows(void)
{
    double past_the_first = 0;
    for (unsigned seed = 0; seed < 20; seed++) {
        g_autoptr(Assessment) found =
            simulate_assessment(&(struct simulation){.slowdown = 1.3, .noise = 0.15, .seed = seed});
        if (!found->knee_is_bound)
            continue;
        const struct point *bound = curve_point_at(found->curve, (uint64_t)found->knee_bytes);
        CU_ASSERT(bound && bound->slowdown_low > NOTICEABLE_SLOWDOWN);
        past_the_first += found->knee_bytes > SIMULATED_STEP_BYTES;
    }
    CHECK_BETWEEN(past_the_first, 5, 20);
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

static void a_steady_service_may_lose_a_stretch_and_a_job_may_not(void)
{
    static const struct {
        double cost_in_phase;
        bool attached;
        enum verdict verdict;
    } cases[] = {{1, true, VERDICT_INSENSITIVE},
                 {1.5, true, VERDICT_INCONCLUSIVE},
                 {0.6, true, VERDICT_INCONCLUSIVE},
                 {1, false, VERDICT_INCONCLUSIVE}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Assessment) found =
            simulate_assessment(&(struct simulation){.sweeps = 200,
                                                     .noise = 0.01,
                                                     .attached = cases[i].attached,
                                                     .apart_from = 100,
                                                     .apart_until = 130,
                                                     .burst_at = 0.51,
                                                     .burst_share = 0.08 / cases[i].cost_in_phase,
                                                     .burst_slowdown = 1,
                                                     .burst_cost = cases[i].cost_in_phase});
        CHECK_EQUAL(found->verdict, cases[i].verdict);
        CHECK_EQUAL(warns(found, "unvisited-stretch"), cases[i].verdict == VERDICT_INCONCLUSIVE);
    }
}

static void a_faster_or_unsettled_job_is_measured_again_but_not_for_ever(void)
{
    for (unsigned runs = 1; runs <= 3; runs++) {
        g_autoptr(Assessment) found =
            simulate_assessment(&(struct simulation){.slowdown = 0.7, .runs = runs});
        CU_ASSERT(warns(found, "faster"));
        CHECK_EQUAL(more_samples_could_decide(found), runs < 3);
        g_autoptr(Assessment) unsettled =
            simulate_assessment(&(struct simulation){.unsettled = 2, .noise = 0.01, .runs = runs});
        CU_ASSERT(warns(unsettled, "unsettled"));
        CHECK_EQUAL(more_samples_could_decide(unsettled), runs < 3);
    }
    g_autoptr(Assessment) settled_late =
        simulate_assessment(&(struct simulation){.settling_grows_at = 48, .noise = 0.01});
    settled_late->curve->runs = 3;
    CU_ASSERT(warns(settled_late, "unsettled") && more_samples_could_decide(settled_late));
}

static void a_host_that_changed_is_named(void)
{
    g_autoptr(Assessment) calm = simulate_assessment(&(struct simulation){.load = 2});
    g_autoptr(Assessment) changed = simulate_assessment(&(struct simulation){.load_rise = 6});
    CU_ASSERT(!warns(calm, "host-changed") && warns(changed, "host-changed"));
    g_autoptr(Assessment) held_back =
        simulate_assessment(&(struct simulation){.target_throttled_ns = 1e9});
    CU_ASSERT(!warns(calm, "target-quota") && warns(held_back, "target-quota"));
}

static void settling_is_judged_for_the_work_that_is_reported(void)
{
    /* It moves no bytes, so they cannot tell. */
    g_autoptr(Curve) lagging =
        simulate_curve(&(struct simulation){.unsettled = 1, .hardware = true}, NULL);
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
        finding_suggest(FINDING(CAUSE_OPEN), g_strsplit("pirate,a b,", ",", -1));
    Notice *notice = notice_of(found);
    g_autoptr(Finding) read = finding_of_notice(notice);
    message_free(notice);
    g_autofree char *text = finding_paragraph(read);
    CU_ASSERT_STRING_EQUAL(read->code, "cause-open");
    CU_ASSERT(g_strv_equal((const char **)read->command, (const char **)found->command));
    CU_ASSERT_STRING_EQUAL(
        text, "Taking cache also causes memory traffic, which could be what slowed it. To "
              "tell cache from bandwidth: pirate 'a b' ''");
}

CU_TestInfo TESTS[] = {
    TEST(a_cause_stays_whole_whatever_it_quotes),
    TEST(a_stored_finding_keeps_its_words_and_its_command),
    TEST(verdicts_follow_the_bounds),
    TEST(the_opening_is_short_and_has_no_doubts_or_commands),
    TEST(a_largest_size_that_is_surely_slower_decides_among_any_number),
    TEST(a_size_that_is_high_by_chance_does_not_give_the_figure),
    TEST(the_time_that_is_asked_for_mostly_decides),
    TEST(a_rough_estimate_near_the_line_asks_for_no_hours),
    TEST(one_size_says_nothing_of_smaller_ones),
    TEST(the_text_has_the_answers_of_the_json),
    TEST(a_service_is_not_told_to_use_whole_runs),
    TEST(a_suggested_command_keeps_the_first_recording),
    TEST(the_knee_is_where_the_curve_crosses),
    TEST(a_bound_on_the_knee_is_a_size_that_surely_slows),
    TEST(a_point_sits_at_what_was_held),
    TEST(samples_apart_do_not_flatten_the_curve),
    TEST(a_faster_or_unsettled_job_is_measured_again_but_not_for_ever),
    TEST(a_steady_service_may_lose_a_stretch_and_a_job_may_not),
    TEST(a_host_that_changed_is_named),
    TEST(settling_is_judged_for_the_work_that_is_reported),
    CU_TEST_INFO_NULL,
};
