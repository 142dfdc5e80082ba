#include "pirate/run/driver.h"

#include "base/text.h"
#include "pirate/run/launching.h"
#include "pirate/run/next_step.h"
#include "pirate/run/progress_bar.h"
#include "pirate/run/run.h"
#include "proto/command_line.h"

#include <math.h>
#include <stdio.h>

struct campaign {
    Job *const *jobs;
    const Rig *rig;
    struct history history;
    unsigned turns;     /* since the warm-ups */
    struct sizes sizes; /* of whole runs */
    struct conditions round;
    uint64_t limit_ns; /* on a run that the user did not ask for */
};

static bool has_stopped(const struct campaign *campaign)
{
    bool stopped = false;
    for (size_t i = 0; i < campaign->history.jobs; i++)
        stopped |= campaign->jobs[i]->stopped;
    return stopped;
}

/* Returns whether the evidence of some run was poor. */
static bool take_turn(struct campaign *campaign, struct run_order order)
{
    size_t count = campaign->history.jobs;
    bool rejected = false;
    for (size_t i = 0; i < count && !has_stopped(campaign); i++) {
        size_t next = campaign->turns % 2 ? count - 1 - i : i;
        campaign->history.of[next].behaviour = run_once(campaign->jobs[next], order);
        rejected |= campaign->history.of[next].behaviour.rejected;
    }
    campaign->turns += order.kind != RUN__KIND__WARMUP;
    return rejected;
}

static void show_progress(const struct history *history)
{
    if (history->settings->quiet || history->measured_turns == 0)
        return;
    double left_ns = (double)turns_left(history) * history->turn_ns;
    progress_bar_show(history->measured_turns + 1,
                      history->spent_ns / (history->spent_ns + left_ns), left_ns);
}

static Assessment *assess_so_far(const struct campaign *campaign, const Job *job)
{
    return assess(curve_from_tally(job->recording->tally, job->recording->path,
                                   campaign->history.round_length > 0));
}

static void update_standings(struct campaign *campaign)
{
    struct history *history = &campaign->history;
    enum work first_work = tally_steady_work(campaign->jobs[0]->recording->tally);
    for (size_t i = 0; i < history->jobs; i++) {
        const Tally *tally = campaign->jobs[i]->recording->tally;
        g_autoptr(Assessment) assessment = assess_so_far(campaign, campaign->jobs[i]);
        struct standing *standing = &history->of[i];
        standing->tight = curve_is_tight(assessment);
        standing->needs_clock_test =
            assessment->curve->estimate.has_curve && assessment->curve->clock < CLOCK_PASSED;
        standing->later_runs_did_less = later_runs_did_less(tally);
        if (history->measured_turns > 1 || campaign->rig->conditions.count < 2)
            continue;
        bool unlike = history->settings->work.kind == WORK_AUTO &&
                      !work_is_alike(tally_steady_work(tally), first_work);
        standing->needs_whole_runs =
            unlike || first_run_needs_whole_runs(history->settings, assessment);
    }
}

/* The clock test joins the rounds once they have given a curve, until it has come to a finding. */
static void plan_round(struct campaign *campaign)
{
    struct history *history = &campaign->history;
    bool tests_clock = false;
    for (size_t i = 0; history->rounds > 0 && i < history->jobs; i++)
        tests_clock |= history->of[i].needs_clock_test;
    campaign->round = conditions_of_sizes(&campaign->sizes);
    if (tests_clock)
        campaign->round.at[campaign->round.count++] = clock_test();
    shuffle_conditions(&campaign->round, campaign->rig->random);
    history->round_length = campaign->round.count;
}

static void plan_whole_runs(struct campaign *campaign)
{
    /* A repeat that takes so much longer than the first run is waiting for something. */
    const double HUNG_FACTOR = 10, HUNG_MARGIN_NS = 5e9;
    struct history *history = &campaign->history;
    const struct settings *settings = history->settings;
    g_autoptr(Assessment) first = assess_so_far(campaign, campaign->jobs[0]);
    size_t runs = turns_left(history);
    /* A budget is only an estimate, and some runs are made again. */
    struct sizes sizes =
        whole_run_sizes(&campaign->rig->sizes, settings->sizes.kind != SIZES_DEFAULT, first->curve,
                        settings->runs > 0 ? runs : runs / 2);
    campaign->sizes = sizes;
    plan_round(campaign);
    for (size_t i = 0; i < history->jobs; i++)
        job_listen_for_figures(campaign->jobs[i], &history->of[i].behaviour);
    bool unasked = !repeats_were_asked_for(settings);
    if (unasked)
        campaign->limit_ns = (uint64_t)(HUNG_FACTOR * history->turn_ns + HUNG_MARGIN_NS);
    if (unasked || !settings->quiet)
        fprintf(stderr,
                "pirate: %srunning it again, whole, at %zu sizes: up to %zu more runs, about %.0f "
                "s%s\n",
                unasked ? "that run gave no sure curve; " : "", sizes.count, runs,
                ceil((double)runs * history->turn_ns / 1e9),
                unasked ? " (--runs=1 never repeats)" : "");
}

static bool run_whole(struct campaign *campaign)
{
    const struct history *history = &campaign->history;
    return take_turn(campaign, (struct run_order){RUN__KIND__WHOLE,
                                                  campaign->round.at[history->place_in_round],
                                                  history->rounds + 1, campaign->limit_ns});
}

static void advise_repeating(Job *job, const char *reason)
{
    enum { RUNS_WORTH_MAKING = 21 };
    const struct settings *settings = job->rig->settings;
    g_autoptr(GString) advice = g_string_new("If it is safe to repeat: pirate");
    for (size_t i = 0; i < settings->options->len; i++)
        text_append_shell_word(advice, settings->options->pdata[i]);
    g_string_append_printf(advice, " --runs=%d%s --", RUNS_WORTH_MAKING,
                           job_read_pipe(job) ? " --input=FILE" : "");
    for (char *const *word = job->argv; *word; word++)
        text_append_shell_word(advice, *word);
    recording_notice(job->recording, "not-repeated", advice->str,
                     "The command was not run again, because %s.", reason);
}

/* Where whole runs proved nothing, a number that the command prints may. */
static void suggest_own_figure(const struct campaign *campaign, Job *job)
{
    g_autoptr(Assessment) whole = assess_so_far(campaign, job);
    bool answered = whole->curve->clock == CLOCK_PASSED ||
                    (whole->curve->clock != CLOCK_TIED && whole->verdict == VERDICT_SENSITIVE);
    g_autofree char *work =
        answered || !job->printed_numbers ? NULL : suggest_figure(job->printed_numbers);
    if (!work)
        return;
    g_autofree char *option = g_strconcat("--work=", work, NULL);
    g_autofree char *command = repeat_command(job->recording->tally->header, option);
    g_autofree char *advice = g_strconcat("To measure by it: ", command, NULL);
    recording_notice(job->recording, "own-figure", advice,
                     "A number that the command prints seems to measure its speed.");
}

static void warm_up(struct campaign *campaign)
{
    GError *error = NULL;
    take_turn(campaign, (struct run_order){RUN__KIND__WARMUP});
    if (!campaign->history.of[0].behaviour.read_pipe)
        return;
    fail(&error, "the warm-up used up the input, for " READ_A_PIPE "; give --input a file");
    job_fail(campaign->jobs[0], error, EXIT_OWN_ERROR);
}

/* In the order A B B A, so that drift falls on both kinds. */
static void run_control(struct campaign *campaign)
{
    unsigned number = campaign->history.controls;
    if (number == 0)
        job_say(campaign->jobs[0], "making %d control runs, half of them with no pirate",
                CONTROL_TURNS);
    take_turn(campaign, (struct run_order){(number + 1) / 2 % 2 ? RUN__KIND__SAMPLED_CONTROL
                                                                : RUN__KIND__CONTROL});
}

/* Returns whether the evidence of a whole run was poor. */
static bool take_step(struct campaign *campaign, struct step step)
{
    const Rig *rig = campaign->rig;
    switch (step.kind) {
    case STEP_WARM_UP:
        warm_up(campaign);
        return false;
    case STEP_SWEEP:
        return take_turn(campaign, (struct run_order){
                                       rig->sampling.once ? RUN__KIND__WHOLE : RUN__KIND__SWEEPING,
                                       rig->conditions.at[0], campaign->history.measured_turns});
    case STEP_PLAN_WHOLE_RUNS:
        plan_whole_runs(campaign);
        return false;
    case STEP_WHOLE_RUN:
        return run_whole(campaign);
    case STEP_CONTROL:
        run_control(campaign);
        return false;
    default:
        advise_repeating(campaign->jobs[step.job], step.reason);
        return false;
    }
}

void drive_jobs(Job *const *jobs, size_t count)
{
    const struct settings *settings = jobs[0]->rig->settings;
    struct campaign campaign = {jobs, jobs[0]->rig, {settings, count}};
    struct history *history = &campaign.history;
    if (!run_hook(jobs[0], "--setup", settings->setup, "before the first run"))
        return;
    for (struct step step; (step = next_step(history)).kind != STEP_END;) {
        bool measures = step.kind == STEP_SWEEP || step.kind == STEP_WHOLE_RUN;
        uint64_t began_ns = monotonic_ns();
        if (measures)
            show_progress(history);
        else
            progress_bar_clear();
        bool rejected = take_step(&campaign, step);
        history_add(history, step, (double)(monotonic_ns() - began_ns), rejected);
        history->stopped = has_stopped(&campaign);
        if (!measures || history->place_in_round > 0 || history->tries > 0)
            continue;
        update_standings(&campaign);
        if (step.kind == STEP_WHOLE_RUN)
            plan_round(&campaign);
    }
    progress_bar_clear();
    for (size_t i = 0; history->rounds > 0 && i < count; i++)
        suggest_own_figure(&campaign, jobs[i]);
    run_hook(jobs[0], "--cleanup", settings->cleanup, "after the last run");
}
