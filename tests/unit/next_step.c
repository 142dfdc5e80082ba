#include "pirate/run/next_step.h"

#include "tests/support/check.h"

static const struct behaviour BENCHMARK = {.elapsed_ns = 1000000000, .cpu_ns = 990000000};

/* A job whose every run takes a second. */
struct story {
    struct settings settings;
    struct standing standing;
    size_t jobs;
    unsigned tight_after, stopped_after; /* measured turns; 0 for never */
    unsigned answered_after, most_sweeping_turns;
    bool rejected;
};

/* A letter for each step: Warm-up, Sweep, Plan, whole Run, Decline, Control, decline (X) controls.
 */
static void check_steps(struct story story, const char *expected)
{
    g_autoptr(GString) steps = g_string_new(NULL);
    if (!story.standing.behaviour.elapsed_ns)
        story.standing.behaviour = BENCHMARK;
    if (!story.settings.budget_ns)
        story.settings.budget_ns = 10000000000;
    struct history history = {
        &story.settings, MAX(story.jobs, 1), {story.standing, story.standing}};
    history.most_sweeping_turns = story.most_sweeping_turns;
    for (struct step step; (step = next_step(&history)).kind != STEP_END && steps->len < 100;) {
        g_string_append_c(steps, " WSPRDCX"[step.kind]);
        if (step.kind == STEP_PLAN_WHOLE_RUNS)
            history.round_length = 2;
        history_add(&history, step, 1e9, story.rejected);
        history.of[0].tight = story.tight_after && history.measured_turns >= story.tight_after;
        history.answered = story.answered_after && history.measured_turns >= story.answered_after;
        history.stopped = story.stopped_after && history.measured_turns >= story.stopped_after;
    }
    g_autofree char *told = g_strdup_printf("[%s]", steps->str),
                    *wanted = g_strdup_printf("[%s]", expected);
    CHECK_HAS(told, wanted);
}

static void a_curve_from_one_run_ends_it(void)
{
    check_steps((struct story){0}, "S");
    check_steps((struct story){{.warmups = 2, .control = true}}, "WWSCCCCCC");
    check_steps((struct story){{.pid = 1}, {.needs_whole_runs = true}}, "S");
}

static void sweeps_repeat_as_asked(void)
{
    check_steps((struct story){{.runs = 3}, .tight_after = 1}, "SSS");
    check_steps((struct story){{.runs = RUNS_AUTO}, .tight_after = 4}, "SSSS");
    check_steps((struct story){{.runs = RUNS_AUTO, .budget_ns = 5500000000}}, "SSSSS");
    check_steps((struct story){{.runs = 9, .control = true}, .stopped_after = 2}, "SS");
}

static void several_jobs_run_until_their_question_is_answered(void)
{
    const struct settings twelve_turns = {.runs = RUNS_AUTO, .budget_ns = 12500000000};
    check_steps((struct story){twelve_turns, .jobs = 2, .tight_after = 1}, "SSSSSSSSSSSS");
    check_steps((struct story){twelve_turns, .jobs = 2, .answered_after = 5}, "SSSSS");
    check_steps((struct story){twelve_turns, .jobs = 2, .most_sweeping_turns = 3}, "SSS");
}

static void an_open_verdict_gets_more_sweeps_unasked(void)
{
    struct standing open = {BENCHMARK, .needs_samples = true}, writer = open;
    writer.behaviour.written_bytes = 1 << 20;
    check_steps((struct story){.standing = open, .tight_after = 3}, "SSS");
    check_steps((struct story){{.budget_ns = 4500000000}, open}, "SSSS");
    check_steps((struct story){{.runs = 1}, open}, "S");
    check_steps((struct story){{.duration_ns = 1000000000}, open}, "S");
    check_steps((struct story){.standing = writer}, "SD");
}

static void whole_runs_come_in_whole_rounds(void)
{
    const struct standing silent = {.needs_whole_runs = true};
    check_steps((struct story){.standing = silent}, "SPRRRRRRRR");
    check_steps((struct story){.standing = silent, .tight_after = 4}, "SPRRRR");
    check_steps((struct story){{.runs = 4}, silent}, "SPRRR");
    check_steps((struct story){{.runs = 1}, silent}, "S");
    check_steps((struct story){{.budget_ns = 99000000000}, silent, .rejected = true},
                "SPRRRRRRRRRRRR");
    check_steps((struct story){.standing = {.needs_whole_runs = true, .runs_differ = true}},
                "SPRR");
}

static void a_refusal_is_made_once(void)
{
    struct standing writer = {BENCHMARK, true}, reader = writer, idler = writer;
    writer.behaviour.written_bytes = 1 << 20;
    reader.behaviour.read_pipe = true;
    idler.behaviour.cpu_ns = 1000;
    check_steps((struct story){.standing = writer}, "SD");
    check_steps((struct story){{.runs = 3}, writer}, "SPRR");
    check_steps((struct story){{.runs = 3, .control = true}, reader}, "SDX");
    check_steps((struct story){.standing = idler}, "S");
    check_steps((struct story){{.budget_ns = 4000000000}, {.needs_whole_runs = true}}, "SD");
}

static void only_a_benchmark_is_repeated(void)
{
    const struct behaviour busy = {
        .elapsed_ns = 1000000000, .cpu_ns = 990000000, .written_bytes = 4096};
    struct behaviour other = busy;
    CU_ASSERT_PTR_NULL(unlike_a_benchmark(&busy));
    CU_ASSERT_FALSE(is_idle_or_instant(&busy));
    other.cpu_ns /= 4;
    CHECK_HAS(unlike_a_benchmark(&other), "busy");
    other.written_bytes = 1 << 20;
    CHECK_HAS(unlike_a_benchmark(&other), "disk");
    other.read_pipe = true;
    CHECK_HAS(unlike_a_benchmark(&other), "pipe");
    other.cpu_ns = 2000000;
    CU_ASSERT(is_idle_or_instant(&other));
}

CU_TestInfo TESTS[] = {TEST(a_curve_from_one_run_ends_it),
                       TEST(sweeps_repeat_as_asked),
                       TEST(several_jobs_run_until_their_question_is_answered),
                       TEST(an_open_verdict_gets_more_sweeps_unasked),
                       TEST(whole_runs_come_in_whole_rounds),
                       TEST(a_refusal_is_made_once),
                       TEST(only_a_benchmark_is_repeated),
                       CU_TEST_INFO_NULL};
