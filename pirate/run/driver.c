#include "pirate/run/driver.h"

#include "analysis/assess/open_questions.h"
#include "analysis/samples/outlook.h"
#include "base/text.h"
#include "pirate/run/console.h"
#include "pirate/run/launching.h"
#include "pirate/run/next_step.h"
#include "pirate/run/rounds.h"
#include "pirate/run/run.h"
#include "pirate/run/service.h"
#include "pirate/sample/sweep_plan.h"
#include "proto/command_line.h"

#include <math.h>
#include <stdio.h>

struct campaign {
    Job *const *jobs;
    const Rig *rig;
    struct question question;
    struct history history;
    unsigned turns;             /* since the warm-ups */
    unsigned waits_for_bandits; /* each of a sweeping run, or of a round of whole ones */
    size_t whole_runs;          /* that the budget seemed to allow, when they began */
    struct settings agreed;     /* the user's, with another budget */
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
    /* Runs that the user counted are made for every job. */
    bool rejected = false,
         only_rejected = campaign->history.tries > 0 && campaign->history.settings->runs <= 0;
    for (size_t i = 0; i < count && !has_stopped(campaign); i++) {
        size_t next = campaign->turns % 2 ? count - 1 - i : i;
        if (only_rejected && !campaign->history.of[next].behaviour.rejected)
            continue;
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

/* A job on its way to a sure slowdown has a better use for its runs, unless it is to pass a gate.
 */
static bool needs_clock_test(const Assessment *assessment, bool alone)
{
    const struct point *between = point_in_between(assessment);
    return assessment->curve->estimate.has_curve && assessment->curve->clock < CLOCK_PASSED &&
           !(alone && between && between->slowdown.value > NOTICEABLE_SLOWDOWN);
}

static void update_standings(struct campaign *campaign)
{
    struct history *history = &campaign->history;
    g_autoptr(GPtrArray) assessments = assessment_array_new();
    for (size_t i = 0; i < history->jobs; i++) {
        Assessment *assessment = assess_so_far(campaign, campaign->jobs[i]);
        const Finding *obstacle = obstacle_of(assessment);
        struct standing *standing = &history->of[i];
        g_ptr_array_add(assessments, assessment);
        job_steer(campaign->jobs[i], assessment);
        standing->awaits_bandits = job_awaits_bandits(campaign->jobs[i], assessment) &&
                                   campaign->waits_for_bandits++ <= FEWEST_BLOCKS;
        standing->tight = curve_is_tight(assessment);
        standing->sure = is_decided(assessment);
        standing->needs_clock_test = needs_clock_test(assessment, history->jobs == 1);
        standing->runs_differ = obstacle && (obstacle->kind == FINDING_OTHER_JOB ||
                                             obstacle->kind == FINDING_FIGURE_JUMPED);
        standing->needs_samples = more_samples_could_decide(assessment);
    }
    const struct question *question = &campaign->question;
    Assessment **jobs = (Assessment **)assessments->pdata;
    bool may_change = history->settings->runs <= 0 && (history->jobs == 1 || question->pace_serves);
    if (history->round_length == 0 && campaign->rig->conditions.count > 1 &&
        (history->measured_turns == 1 || may_change))
        choose_whole_runs(history, jobs,
                          question->pace_serves && question->pace_serves(jobs, question->context));
}

/* The sizes that were held beside it serve for all. */
static const Job *hardest_on_the_pirates(const struct campaign *campaign)
{
    const Job *hardest = campaign->jobs[0];
    for (size_t i = 1; i < campaign->history.jobs; i++)
        if (outlook_largest_held(campaign->jobs[i]->recording->tally, COMFORTABLY_HELD).level <
            outlook_largest_held(hardest->recording->tally, COMFORTABLY_HELD).level)
            hardest = campaign->jobs[i];
    return hardest;
}

/* One that cannot come to a finding would only take runs from the curve. */
static bool clock_test_fits(const struct campaign *campaign, const Curve *so_far)
{
    size_t rounds = MAX(excess(FEWEST_BLOCKS, so_far->clock_test.samples), 1);
    return turns_left(&campaign->history) >= rounds * (campaign->round.count + 1);
}

/* The clock test joins the rounds once they have given a curve, until it has come to a finding. */
static void begin_round(struct campaign *campaign)
{
    struct history *history = &campaign->history;
    const Job *job = hardest_on_the_pirates(campaign);
    g_autoptr(Curve) first = curve_of_visits(job->recording->tally, job->recording->path);
    g_autoptr(Assessment) so_far = history->rounds > 0 ? assess_so_far(campaign, job) : NULL;
    bool tests_clock = false, explores, chosen = history->settings->sizes.kind != SIZES_DEFAULT;
    for (size_t i = 0; history->rounds > 0 && i < history->jobs; i++)
        tests_clock |= history->of[i].needs_clock_test;
    struct round_request request = {&campaign->rig->conditions,
                                    chosen,
                                    history->jobs > 1,
                                    first,
                                    so_far,
                                    campaign->whole_runs,
                                    turns_left(history),
                                    history->settings->runs > 0,
                                    leaves_the_choice(history->settings)};
    campaign->round = plan_round(&request, &explores);
    history->of[0].tight &= !explores;
    history->nothing_left = campaign->round.count == 1;
    if (tests_clock && (history->jobs > 1 || clock_test_fits(campaign, so_far->curve)))
        campaign->round.at[campaign->round.count++] = clock_test();
    shuffle_conditions(&campaign->round, campaign->rig->random);
    history->round_length = campaign->round.count;
}

static void announce_repeats(struct campaign *campaign, const char *how)
{
    /* A repeat that takes so much longer than the first run is waiting for something. */
    const double HUNG_FACTOR = 10, HUNG_MARGIN_NS = 5e9;
    const struct history *history = &campaign->history;
    size_t runs = turns_left(history);
    bool unasked = !history->may_repeat && !repeats_were_asked_for(history->settings);
    /* A stopped neighbour may hold a lock that it wants. */
    if (unasked || history->settings->neighbour_count)
        campaign->limit_ns = (uint64_t)(HUNG_FACTOR * history->turn_ns + HUNG_MARGIN_NS);
    const char *why = history->of[0].sure && history->of[0].awaits_bandits
                          ? "that run left the cause of the slowdown open; "
                          : "that run gave no sure curve; ";
    if (unasked || !history->settings->quiet)
        fprintf(stderr, "pirate: %srunning it again%s: up to %zu more run%s, about %.0f s%s\n",
                unasked ? why : "", how, runs, runs == 1 ? "" : "s",
                ceil((double)runs * history->turn_ns / 1e9),
                unasked ? " (--runs=1 never repeats)" : "");
}

static bool run_sweeping(struct campaign *campaign)
{
    const struct history *history = &campaign->history;
    const Rig *rig = campaign->rig;
    if (history->measured_turns == 1 && !repeats_were_asked_for(history->settings))
        announce_repeats(campaign, "");
    return take_turn(campaign,
                     (struct run_order){rig->sampling.once ? RUN__KIND__WHOLE : RUN__KIND__SWEEPING,
                                        rig->conditions.at[0], history->measured_turns,
                                        campaign->limit_ns});
}

static void plan_whole_runs(struct campaign *campaign)
{
    struct history *history = &campaign->history;
    const struct settings *settings = history->settings;
    size_t runs = turns_left(history);
    /* A budget is only an estimate, and some runs are made again. */
    campaign->whole_runs =
        settings->runs > 0 || settings->sizes.kind == SIZES_DEFAULT ? runs : runs / 2;
    const Job *job = campaign->jobs[0];
    if (job->schedule.fitted_to)
        add_sizes_between(&job->rig->conditions, job->schedule.fitted_to);
    begin_round(campaign);
    announce_repeats(campaign, ", whole");
}

static bool run_whole(struct campaign *campaign)
{
    const struct history *history = &campaign->history;
    return take_turn(campaign, (struct run_order){RUN__KIND__WHOLE,
                                                  campaign->round.at[history->place_in_round],
                                                  history->rounds + 1, campaign->limit_ns});
}

static bool ask_the_user(const struct campaign *campaign, const char *question)
{
    bool agrees = user_agrees(question, &campaign->jobs[0]->rig->signals);
    for (size_t i = 0; i < campaign->history.jobs; i++)
        if (campaign->jobs[i]->input)
            input_forget_answer(campaign->jobs[i]->input);
    return agrees;
}

/* Returns whether the user agreed to the runs. */
static bool offer_repeats(struct campaign *campaign, Job *job, const char *reason)
{
    /* Whole runs are noisy, so short ones are made by the dozen. */
    const double FEWEST_RUNS = 21, MOST_RUNS = 61;
    const struct settings *settings = campaign->history.settings;
    double turn_ns = campaign->history.turn_ns;
    const double RUNS_PER_OTHER = 5;
    double others = (double)settings->neighbour_count + presses_on(settings, RESOURCE_BANDWIDTH);
    others += others > 0 && has_quiet_baseline(&campaign->rig->conditions);
    long runs = lround(CLAMP((double)settings->budget_ns / turn_ns, FEWEST_RUNS, MOST_RUNS) +
                       RUNS_PER_OTHER * others);
    /* Sweeps stop as soon as they are sure. */
    bool sweeps = !campaign->history.of[0].needs_whole_runs && settings->runs == RUNS_UNASKED &&
                  !settings->control;
    runs = sweeps ? (long)turns_left(&campaign->history) + 1 : runs;
    struct short_text cost = text_span((double)runs * turn_ns);
    g_autofree char *question = g_strdup_printf(
        "One run gave no sure curve, and %s. Is it safe to run it again, for up to %s?", reason,
        cost.text);
    if (!settings->quiet && !job_read_pipe(job) && campaign->history.controls == 0 &&
        settings->runs == RUNS_UNASKED && !settings->control && ask_the_user(campaign, question)) {
        campaign->agreed = *settings;
        campaign->agreed.budget_ns = (uint64_t)ceil((double)runs * turn_ns);
        campaign->history.may_repeat = true;
        campaign->history.settings = &campaign->agreed;
        return true;
    }
    if (job->rig->signals.interrupted)
        job_stop(job, END__CAUSE__FINISHED, 128 + job->rig->signals.interrupted);
    g_autofree char *more = sweeps ? g_strdup("--runs=auto") : g_strdup_printf("--runs=%ld", runs);
    GStrv command =
        repeat_command(job->recording->tally->header, job->recording->path,
                       (const char *[]){more, job_read_pipe(job) ? "--input=FILE" : NULL, NULL});
    Finding *finding =
        finding_advise(FINDING(NOT_REPEATED, reason), "if it is safe to repeat, this takes %s %s",
                       sweeps ? "up to" : "about", cost.text);
    recording_find(job->recording, finding_suggest(finding, command));
    return false;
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
    switch (step.kind) {
    case STEP_WARM_UP:
        warm_up(campaign);
        return false;
    case STEP_SWEEP:
        return run_sweeping(campaign);
    case STEP_PLAN_WHOLE_RUNS:
        plan_whole_runs(campaign);
        return false;
    case STEP_WHOLE_RUN:
        return run_whole(campaign);
    case STEP_CONTROL:
        run_control(campaign);
        return false;
    default:
        return false;
    }
}

static char *const *recordings_of(const struct campaign *campaign, char *paths[MAX_JOBS + 1])
{
    for (size_t i = 0; i <= campaign->history.jobs; i++)
        paths[i] = i < campaign->history.jobs ? campaign->jobs[i]->recording->path : NULL;
    return paths;
}

static bool is_answered(const struct campaign *campaign)
{
    const struct question *question = &campaign->question;
    char *paths[MAX_JOBS + 1];
    return question->is_answered && campaign->history.measured_turns >= FEWEST_BLOCKS &&
           question->is_answered(recordings_of(campaign, paths), question->context);
}

static struct prospect prospect_of(const struct campaign *campaign)
{
    const struct question *question = &campaign->question;
    char *paths[MAX_JOBS + 1];
    struct prospect none = {NAN},
                    prospect =
                        question->prospect && !campaign->history.answered
                            ? question->prospect(recordings_of(campaign, paths), question->context)
                            : none;
    /* A run that --duration ends is never whole. */
    return prospect.needs_whole_runs && campaign->history.settings->duration_ns ? none : prospect;
}

/* Whole runs leave out no part of a job, need no time to settle, and keep to sizes that are held.
 */
static bool sweeps_are_in_vain(const struct campaign *campaign)
{
    const struct history *history = &campaign->history;
    bool had_their_chance = history->measured_turns >= TURNS_TO_COMPARE ||
                            (history->measured_turns > 1 && turns_left(history) == 0);
    return had_their_chance && history->settings->runs <= 0 &&
           prospect_of(campaign).needs_whole_runs;
}

/* The usual budget is too short for a long command, so it grows where that would answer. */
static struct step step_for(struct campaign *campaign)
{
    const double MOST_BUDGET_NS = 300e9;
    struct history *history = &campaign->history;
    struct settings longer = *history->settings;
    struct step step = next_step(history);
    bool for_whole_runs = lacks_time_for_whole_runs(history, WHOLE_TURNS_TO_COMPARE - 1);
    if ((step.kind != STEP_END && !for_whole_runs) || !campaign->question.prospect ||
        longer.budget_given || longer.runs > 0 || history->stopped || history->answered)
        return step;
    double more_turns = for_whole_runs ? WHOLE_TURNS_TO_COMPARE - 1
                                       : prospect_of(campaign).turns - history->measured_turns,
           budget_ns = history->spent_ns + (more_turns + 1) * history->turn_ns;
    /* A rough estimate lies near the threshold by chance, and mostly decides far sooner. */
    if (budget_ns > MOST_BUDGET_NS && !for_whole_runs &&
        WHOLE_TURNS_TO_COMPARE * history->turn_ns < MOST_BUDGET_NS)
        budget_ns = MOST_BUDGET_NS;
    if (!(budget_ns <= MOST_BUDGET_NS))
        return step;
    struct history tried = *history;
    longer.budget_ns = (uint64_t)budget_ns;
    tried.settings = &longer;
    if (step.kind != STEP_PLAN_WHOLE_RUNS && next_step(&tried).kind == step.kind)
        return step;
    campaign->agreed = longer;
    history->settings = &campaign->agreed;
    job_say(campaign->jobs[0], "not decided yet; going on for up to %.0f s (--budget sets a limit)",
            ceil((budget_ns - history->spent_ns) / 1e9));
    return next_step(history);
}

/* Jobs that have the same one share it. */
static bool run_outer_hooks(Job *const *jobs, size_t count, bool before)
{
    g_autoptr(GHashTable) done = g_hash_table_new(g_str_hash, g_str_equal);
    bool well = true;
    for (size_t i = 0; i < count && (well || !before); i++) {
        const char *command = before ? jobs[i]->settings->setup : jobs[i]->settings->cleanup;
        if (command && g_hash_table_add(done, (char *)command))
            well = run_hook(jobs[i], before ? "--setup" : "--cleanup", command,
                            before ? "before the first run" : "after the last run");
    }
    return well;
}

void drive_jobs(Job *const *jobs, size_t count, struct question question)
{
    const struct settings *settings = jobs[0]->rig->settings;
    struct campaign campaign = {jobs, jobs[0]->rig, question, {settings, count}};
    struct history *history = &campaign.history;
    history->most_sweeping_turns = question.most_sweeping_turns;
    jobs[0]->is_alone = count == 1;
    if (count == 1 && settings->sizes.kind == SIZES_DEFAULT)
        jobs[0]->schedule.fitted_to = &jobs[0]->rig->placement.cache;
    progress_answer(NULL);
    if (!run_outer_hooks(jobs, count, true))
        return;
    for (struct step step; (step = step_for(&campaign)).kind != STEP_END;) {
        bool measures = step.kind == STEP_SWEEP || step.kind == STEP_WHOLE_RUN;
        uint64_t began_ns = monotonic_ns();
        if (measures)
            show_progress(history);
        else
            progress_bar_clear();
        if (step.reason && offer_repeats(&campaign, jobs[step.job], step.reason))
            continue;
        bool rejected = take_step(&campaign, step);
        history_add(history, step, (double)(monotonic_ns() - began_ns), rejected);
        history->stopped = has_stopped(&campaign);
        if (!measures || history->place_in_round > 0 || history->tries > 0)
            continue;
        update_standings(&campaign);
        history->answered = is_answered(&campaign);
        if (step.kind == STEP_WHOLE_RUN)
            begin_round(&campaign);
        else if (sweeps_are_in_vain(&campaign))
            history->of[0].needs_whole_runs = true;
    }
    progress_bar_clear();
    service_end(jobs[0]);
    run_outer_hooks(jobs, count, false);
}
