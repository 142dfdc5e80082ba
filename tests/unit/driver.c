/* Which runs the driver makes of simulated jobs, each of whose runs takes a second. */
#include "pirate/run/driver.h"
#include "base/clock.h"
#include "pirate/pressure/bandwidth/bandits.h"
#include "pirate/run/console.h"
#include "pirate/run/launching.h"
#include "pirate/run/run.h"
#include "tests/support/check.h"
#include "tests/support/simulation.h"

#include <string.h>

enum { MIB = 1 << 20 };
static const uint64_t SECOND_NS = 1000000000;

struct story {
    struct simulation job;
    struct settings settings;
    struct question question;
    bool has_rival, writes_to_disk, user_agrees, bandits_give_nothing;
    unsigned fails_in_run;
};

static struct {
    struct story is;
    Job jobs[2];
    World *worlds[2];
    uint64_t now_ns;
    /* A or B for a sweeping run of a job; for a whole one its size in steps, C for the clock
     * test, or R for a rate; + where bandits are added; ? for a question; and the hooks' own
     * commands. */
    char told[512];
    enum verdict verdict;
    enum limit_found limited_by;
    bool declined;
} stage;

FAKES(monotonic_ns);
FAKES(rig_add_bandits);
FAKES(run_hook);
FAKES(run_once);
FAKES(user_agrees);

static void tell(char letter)
{
    g_strlcat(stage.told, (char[]){letter, '\0'}, sizeof stage.told);
}

uint64_t fake_monotonic_ns(void)
{
    return stage.now_ns;
}

void fake_rig_add_bandits(Rig *rig)
{
    if (rig->conditions.count > SIMULATED_SIZES)
        return;
    tell('+');
    rig->conditions.at[rig->conditions.count++] = bandwidth_taken(TOP_RATE_PERCENT);
    if (!stage.is.bandits_give_nothing)
        world_add_bandits(stage.worlds[0]);
}

bool fake_run_hook(G_GNUC_UNUSED Job *job, G_GNUC_UNUSED const char *option, const char *command,
                   G_GNUC_UNUSED const char *when)
{
    tell(*command);
    return true;
}

bool fake_user_agrees(G_GNUC_UNUSED const char *question, G_GNUC_UNUSED struct signals *signals)
{
    tell('?');
    return stage.is.user_agrees;
}

struct behaviour fake_run_once(Job *job, struct run_order order)
{
    World *world = stage.worlds[job - stage.jobs];
    if (order.kind == RUN__KIND__SWEEPING) {
        tell("AB"[job - stage.jobs]);
        world_sweep(world);
    } else {
        tell(order.condition.kind == PRESSURE_CLOCK_TEST ? 'C'
             : order.condition.kind == PRESSURE_BANDWIDTH
                 ? 'R'
                 : "01234"[order.condition.level / SIMULATED_STEP_BYTES]);
        world_run_whole(world, order.condition, order.round);
    }
    stage.now_ns += SECOND_NS;
    if (++job->runs == stage.is.fails_in_run)
        job_stop(job, END__CAUSE__FAILED, 1);
    return (struct behaviour){.elapsed_ns = SECOND_NS,
                              .cpu_ns = SECOND_NS,
                              .written_bytes = stage.is.writes_to_disk ? MIB : 0,
                              .output_bytes = UINT64_MAX};
}

static const char *drive(struct story story)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree Rig *rig = g_new0(Rig, 1);
    struct settings *settings = &stage.is.settings;
    size_t count = story.has_rival ? 2 : 1;
    stage.is = story;
    *stage.told = '\0';
    settings->quiet = !story.user_agrees;
    settings->work.kind = WORK_AUTO;
    settings->budget_ns = settings->budget_ns ? settings->budget_ns : 60 * SECOND_NS;
    rig->settings = settings;
    rig->random = random;
    rig->placement.cache = (struct geometry){UINT64_C(16) * SIMULATED_STEP_BYTES, 16, 64};
    for (uint64_t step = 0; step < SIMULATED_SIZES; step++)
        rig->conditions.at[rig->conditions.count++] = cache_taken(step * SIMULATED_STEP_BYTES);
    for (size_t i = 0; i < count; i++) {
        stage.worlds[i] = world_new(&story.job, scratch_path(i ? "b.pb" : "a.pb"));
        stage.jobs[i] =
            (Job){.rig = rig, .settings = settings, .recording = world_recording(stage.worlds[i])};
    }
    drive_jobs((Job *[]){&stage.jobs[0], &stage.jobs[1]}, count, story.question);
    for (size_t i = 0; i < count; i++)
        world_free(stage.worlds[i]);
    g_autoptr(Assessment) found =
        assess(curve_open(scratch_path("a.pb"), &(struct analysis_options){0}, NULL));
    stage.verdict = found->verdict;
    stage.limited_by = found->limited_by;
    stage.declined = findings_with_code(found->findings, "not-repeated");
    return stage.told;
}

static double runs_told(const char *letters)
{
    double count = 0;
    for (const char *at = stage.told; *at; at++)
        count += strchr(letters, *at) != NULL;
    return count;
}

static const struct simulation SILENT = {.by_io = true, .bursts = true, .noise = 0.01};

static void a_sure_answer_takes_one_run_between_its_hooks(void)
{
    struct story story = {.job = {.slowdown = 2}, .settings = {.setup = "(", .cleanup = ")"}};
    CU_ASSERT_STRING_EQUAL(drive(story), "(A)");
}

static void an_answer_in_between_is_swept_again_until_it_is_sure(void)
{
    drive((struct story){.job = {.slowdown = 1.08, .noise = 0.1}});
    CHECK_BETWEEN(runs_told("A"), 2, 20);
    CHECK_EQUAL(stage.verdict, VERDICT_SENSITIVE);
}

static void a_silent_job_is_run_whole_and_not_for_all_of_the_budget(void)
{
    struct story story = {.job = SILENT};
    story.job.slowdown = 2;
    drive(story);
    CHECK_EQUAL(stage.verdict, VERDICT_SENSITIVE);
    CHECK_BETWEEN(runs_told("01234C"), 6, 18);
    story.job.slowdown = 1;
    drive(story);
    CHECK_EQUAL(stage.verdict, VERDICT_INSENSITIVE);
    CHECK_BETWEEN(runs_told("C"), 3, 8);
    CHECK_EQUAL(runs_told("123"), 0);
}

static void whole_runs_take_over_from_a_pace_that_would_not_decide_in_time(void)
{
    struct story story = {.job = SILENT, .settings = {.budget_ns = 12 * SECOND_NS}};
    story.job.slowdown = 1.1;
    story.job.sweeps = 12;
    story.job.working_set = 4 * MIB;
    story.job.cold_bytes = 100 * MIB;
    story.job.touch_gap_ns = 1.5e6;
    drive(story);
    CHECK_EQUAL(runs_told("A"), 1);
    CHECK_EQUAL(stage.verdict, VERDICT_SENSITIVE);
    story.settings.budget_ns = 60 * SECOND_NS;
    CU_ASSERT_STRING_EQUAL(drive(story), "AAA");
    story.settings.budget_ns = FEWEST_WHOLE_RUNS * SECOND_NS;
    CU_ASSERT_STRING_EQUAL(drive(story), "AAA");
}

static void a_slowdown_that_sweeps_will_show_takes_no_whole_runs(void)
{
    struct story story = {.job = SILENT};
    story.job.slowdown = 1.09;
    story.job.sweeps = 12;
    story.job.working_set = 4 * MIB;
    story.job.touch_gap_ns = 1.5e6;
    story.job.changes = 300;
    story.job.slope_of_changes = 1;
    /* A brief phase that it would take whole runs to clear. */
    story.job.hungry_from = 11;
    for (uint64_t seconds = FEWEST_WHOLE_RUNS; seconds <= 60; seconds *= 10) {
        story.settings.budget_ns = seconds * SECOND_NS;
        drive(story);
        CHECK_BETWEEN(runs_told("A"), 2, 12);
        CHECK_EQUAL(runs_told("01234"), 0);
        CHECK_EQUAL(stage.verdict, VERDICT_SENSITIVE);
    }
}

static void a_run_that_the_host_spoilt_is_swept_again_but_not_for_ever(void)
{
    struct story story = {.job = {.slowdown = 2, .runs_apart = 1}};
    CU_ASSERT_STRING_EQUAL(drive(story), "AA");
    CHECK_EQUAL(stage.verdict, VERDICT_SENSITIVE);
    story.job.runs_apart = 100;
    CU_ASSERT_STRING_EQUAL(drive(story), "AAA");
    story.writes_to_disk = true;
    CU_ASSERT_STRING_EQUAL(drive(story), "A");
}

static void a_spoilt_run_that_used_up_the_budget_still_gets_a_command_to_go_on(void)
{
    struct story story = {.job = SILENT, .settings = {.budget_ns = SECOND_NS}};
    story.job.apart = 0.3;
    CU_ASSERT_STRING_EQUAL(drive(story), "A");
    CU_ASSERT(stage.declined);
}

static void a_second_command_to_go_on_is_given_only_for_a_longer_budget(void)
{
    for (int is_near = 0; is_near < 2; is_near++) {
        drive((struct story){.job = {.slowdown = is_near ? 1.08 : 1.11, .noise = 0.1},
                             .writes_to_disk = true});
        g_autoptr(Assessment) found =
            assess(curve_open(scratch_path("a.pb"), &(struct analysis_options){0}, NULL));
        const Finding *between = findings_with_code(found->findings, "in-between");
        CU_ASSERT(stage.declined && between && (between->remedy != NULL) == is_near);
    }
}

static void a_clock_test_that_cannot_finish_takes_no_runs(void)
{
    struct story story = {.job = SILENT, .settings = {.budget_ns = 13 * SECOND_NS}};
    story.job.slowdown = 1;
    drive(story);
    CHECK_EQUAL(runs_told("C"), 0);
    CHECK_EQUAL(runs_told("04"), 12);
}

static void whole_runs_keep_to_a_size_that_is_held(void)
{
    struct story story = {.job = SILENT};
    story.job.slowdown = 2;
    story.job.most_held_bytes = 2 * SIMULATED_STEP_BYTES;
    drive(story);
    CHECK_EQUAL(runs_told("34"), 0);
    CHECK_EQUAL(stage.verdict, VERDICT_SENSITIVE);
}

static void a_job_that_may_not_be_safe_to_repeat_is_run_once(void)
{
    CU_ASSERT_STRING_EQUAL(drive((struct story){.job = SILENT, .writes_to_disk = true}), "A");
    CU_ASSERT(stage.declined);
}

static void runs_that_the_user_agreed_to_stop_once_the_answer_is_sure(void)
{
    struct story stories[] = {{.job = {.slowdown = 1.08, .noise = 0.1}}, {.job = SILENT}};
    stories[1].job.slowdown = 2;
    for (size_t i = 0; i < G_N_ELEMENTS(stories); i++) {
        g_autofree char *as_a_benchmark = g_strconcat("A?", drive(stories[i]) + 1, NULL);
        stories[i].writes_to_disk = stories[i].user_agrees = true;
        CU_ASSERT_STRING_EQUAL(drive(stories[i]), as_a_benchmark);
        CHECK_EQUAL(stage.verdict, VERDICT_SENSITIVE);
    }
}

static void bandits_join_for_an_open_cause_unless_the_pressure_was_named(void)
{
    struct story story = {.job = {.slowdown = 1.11, .rss_bytes = 512 * MIB, .noise = 0.01}};
    CU_ASSERT_STRING_EQUAL(drive(story), "A+A");
    CHECK_EQUAL(stage.limited_by, LIMITED_CACHE);
    story.writes_to_disk = story.user_agrees = true;
    CU_ASSERT_STRING_EQUAL(drive(story), "A+");
    CU_ASSERT(!stage.declined);
    story.writes_to_disk = story.user_agrees = false;
    story.job.by_io = story.job.bursts = true;
    drive(story);
    CHECK_EQUAL(runs_told("R"), FEWEST_BLOCKS);
    CHECK_EQUAL(stage.limited_by, LIMITED_CACHE);
    story.job.by_io = story.job.bursts = false;
    story.bandits_give_nothing = true;
    CU_ASSERT_STRING_EQUAL(drive(story), "A+AAAA");
    story.settings.pressures = 1U << RESOURCE_CACHE;
    CU_ASSERT_STRING_EQUAL(drive(story), "A");
}

static void rivals_take_turns_and_stop_together(void)
{
    struct story story = {.job = {.slowdown = 2}, .settings = {.runs = 4}, .has_rival = true};
    CU_ASSERT_STRING_EQUAL(drive(story), "ABBAABBA");
    story.fails_in_run = 2;
    CU_ASSERT_STRING_EQUAL(drive(story), "ABB");
}

static bool always(G_GNUC_UNUSED Assessment *const *jobs, G_GNUC_UNUSED const void *context)
{
    return true;
}

static void silent_rivals_are_run_whole_only_for_their_costs(void)
{
    struct story story = {.job = SILENT, .settings = {.runs = 3}, .has_rival = true};
    story.job.slowdown = 1.5;
    story.job.working_set = 4 * MIB;
    story.job.touch_gap_ns = 1.5e6;
    drive(story);
    CHECK_EQUAL(runs_told("AB"), 2);
    story.question.pace_serves = always;
    CU_ASSERT_STRING_EQUAL(drive(story), "ABBAAB");
}

static struct prospect as_given(G_GNUC_UNUSED char *const *recordings, const void *prospect)
{
    return *(const struct prospect *)prospect;
}

static void the_usual_budget_grows_where_a_few_minutes_would_answer(void)
{
    struct prospect prospect = {7};
    struct story story = {.job = {.slowdown = 2, .sweeps = 5},
                          .settings = {.runs = RUNS_AUTO, .budget_ns = 8 * SECOND_NS},
                          .question = {.context = &prospect, .prospect = as_given},
                          .has_rival = true};
    drive(story);
    CHECK_BETWEEN(runs_told("A"), 7, 8);
    story.settings.budget_given = true;
    drive(story);
    CHECK_EQUAL(runs_told("A"), 4);
    story.settings.budget_given = false;
    prospect.turns = 1000;
    drive(story);
    CHECK_BETWEEN(runs_told("A"), 149, 150);
    prospect.turns = NAN;
    drive(story);
    CHECK_EQUAL(runs_told("A"), 4);
    story.job = SILENT;
    drive(story);
    CHECK_BETWEEN(runs_told("01234C"), 2 * 16, 2 * 19);
}

static void whole_runs_take_over_a_question_that_no_more_sweeps_would_answer(void)
{
    struct prospect prospect = {NAN, true};
    struct story story = {.job = {.slowdown = 2, .sweeps = 5},
                          .settings = {.runs = RUNS_AUTO},
                          .question = {.context = &prospect, .prospect = as_given},
                          .has_rival = true};
    drive(story);
    CHECK_EQUAL(runs_told("A"), TURNS_TO_COMPARE);
    CHECK_BETWEEN(runs_told("01234C"), 2 * 16, 2 * 20);
    story.settings.budget_ns = 34 * SECOND_NS;
    drive(story);
    CHECK_BETWEEN(runs_told("01234C"), 2 * 16, 2 * 19);
    story.settings.budget_ns = 8 * SECOND_NS;
    drive(story);
    CHECK_EQUAL(runs_told("A"), 4);
    CHECK_BETWEEN(runs_told("01234C"), 2 * 16, 2 * 19);
    story.settings.budget_given = true;
    drive(story);
    CHECK_EQUAL(runs_told("01234C"), 0);
    story.settings.budget_given = false;
    story.settings.duration_ns = SECOND_NS;
    prospect.turns = 30;
    CU_ASSERT_STRING_EQUAL(drive(story), "ABBAABBA");
}

CU_TestInfo TESTS[] = {TEST(a_sure_answer_takes_one_run_between_its_hooks),
                       TEST(an_answer_in_between_is_swept_again_until_it_is_sure),
                       TEST(a_silent_job_is_run_whole_and_not_for_all_of_the_budget),
                       TEST(whole_runs_take_over_from_a_pace_that_would_not_decide_in_time),
                       TEST(a_slowdown_that_sweeps_will_show_takes_no_whole_runs),
                       TEST(a_run_that_the_host_spoilt_is_swept_again_but_not_for_ever),
                       TEST(a_spoilt_run_that_used_up_the_budget_still_gets_a_command_to_go_on),
                       TEST(a_second_command_to_go_on_is_given_only_for_a_longer_budget),
                       TEST(a_clock_test_that_cannot_finish_takes_no_runs),
                       TEST(whole_runs_keep_to_a_size_that_is_held),
                       TEST(a_job_that_may_not_be_safe_to_repeat_is_run_once),
                       TEST(runs_that_the_user_agreed_to_stop_once_the_answer_is_sure),
                       TEST(bandits_join_for_an_open_cause_unless_the_pressure_was_named),
                       TEST(rivals_take_turns_and_stop_together),
                       TEST(silent_rivals_are_run_whole_only_for_their_costs),
                       TEST(the_usual_budget_grows_where_a_few_minutes_would_answer),
                       TEST(whole_runs_take_over_a_question_that_no_more_sweeps_would_answer),
                       CU_TEST_INFO_NULL};
