#include "pirate/run/driver.h"

#include "analysis/assess/doubts.h"
#include "analysis/assess/verdict.h"
#include "base/text.h"
#include "pirate/run/launching.h"
#include "pirate/run/progress_bar.h"
#include "pirate/run/repeats.h"

#include <math.h>
#include <stdio.h>

enum { TRIES_PER_RUN = 3, MOST_REJECTED_IN_A_ROW = 12, CONTROL_PAIRS = 3, TURNS_TO_COMPARE = 10 };

/* In a turn, each job runs once. */
struct campaign {
    Job *const *jobs;
    size_t count;
    const struct settings *settings;
    struct behaviour *behaviour; /* of each job, in the latest turn */
    unsigned turns, measured_turns, rejected_in_a_row;
    uint64_t began_ns;
    uint64_t limit_ns; /* on a run that the user did not ask for */
    double turn_ns;    /* how long one takes, lately */
};

static bool has_stopped(const struct campaign *campaign)
{
    bool stopped = false;
    for (size_t i = 0; i < campaign->count; i++)
        stopped |= campaign->jobs[i]->stopped;
    return stopped;
}

/* Returns whether the evidence of every run was good. */
static bool take_turn(struct campaign *campaign, struct run_order order)
{
    uint64_t began_ns = monotonic_ns();
    bool good = true;
    for (size_t i = 0; i < campaign->count && !has_stopped(campaign); i++) {
        size_t next = campaign->turns % 2 ? campaign->count - 1 - i : i;
        struct behaviour behaviour = run_once(campaign->jobs[next], order);
        campaign->behaviour[next] = behaviour;
        good = good && !behaviour.rejected;
    }
    double took_ns = (double)(monotonic_ns() - began_ns);
    campaign->turn_ns =
        campaign->measured_turns ? 0.7 * campaign->turn_ns + 0.3 * took_ns : took_ns;
    campaign->turns++;
    campaign->measured_turns += order.kind == RUN__KIND__SWEEPING || order.kind == RUN__KIND__WHOLE;
    return good;
}

static size_t turns_left(const struct campaign *campaign)
{
    const struct settings *settings = campaign->settings;
    if (has_stopped(campaign))
        return 0;
    if (settings->runs > 0)
        return settings->runs - campaign->measured_turns;
    double left_ns = (double)settings->budget_ns - (double)(monotonic_ns() - campaign->began_ns);
    return (size_t)CLAMP(left_ns / campaign->turn_ns, 0, MAX_RUNS / 2.0 - (double)campaign->turns);
}

static void show_progress(const struct campaign *campaign)
{
    double left_ns = (double)turns_left(campaign) * campaign->turn_ns;
    double done_ns = (double)(monotonic_ns() - campaign->began_ns);
    if (!campaign->settings->quiet)
        progress_bar_show(campaign->measured_turns + 1, done_ns / (done_ns + left_ns), left_ns);
}

static Curve *curve_so_far(const Job *job)
{
    return curve_from_tally(job->recording->tally, job->recording->path);
}

/* Two jobs are there to be compared, which takes the spread of many runs. */
static bool is_done(const struct campaign *campaign)
{
    bool done = campaign->settings->runs <= 0 && campaign->count == 1;
    for (size_t i = 0; i < campaign->count; i++) {
        if (later_runs_did_less(campaign->jobs[i]->recording->tally))
            return true;
        g_autoptr(Curve) curve = done ? curve_so_far(campaign->jobs[i]) : NULL;
        done = done && curve_is_tight(curve);
    }
    return done || campaign->rejected_in_a_row >= MOST_REJECTED_IN_A_ROW;
}

static void repeat_sweeps(struct campaign *campaign, struct run_order order)
{
    bool bounded = campaign->count > 1 && campaign->settings->runs <= 0;
    while (turns_left(campaign) > 0 && !is_done(campaign) &&
           !(bounded && campaign->measured_turns >= TURNS_TO_COMPARE)) {
        show_progress(campaign);
        order.round++;
        take_turn(campaign, order);
    }
}

static void whole_run_round(struct campaign *campaign, struct sizes sizes, uint32_t round)
{
    shuffle_sizes(&sizes, campaign->jobs[0]->rig->random);
    for (size_t i = 0; i < sizes.count; i++)
        for (int try = 0; try < TRIES_PER_RUN && turns_left(campaign) > 0; try++) {
            show_progress(campaign);
            bool good = take_turn(campaign, (struct run_order){RUN__KIND__WHOLE, sizes.bytes[i],
                                                               round, campaign->limit_ns});
            campaign->rejected_in_a_row = good ? 0 : campaign->rejected_in_a_row + 1;
            if (good)
                break;
        }
}

static void repeat_whole_runs(struct campaign *campaign)
{
    const Job *job = campaign->jobs[0];
    const struct settings *settings = campaign->settings;
    g_autoptr(Curve) first = curve_so_far(job);
    size_t runs = turns_left(campaign);
    /* A budget is only an estimate, and some runs are made again. */
    struct sizes sizes = whole_run_sizes(&job->rig->sizes, settings->sizes.kind != SIZES_DEFAULT,
                                         first, settings->runs > 0 ? runs : runs / 2);
    bool unasked = settings->runs == RUNS_UNASKED && settings->work.kind != WORK_RUN;
    if (unasked)
        campaign->limit_ns = (uint64_t)(10 * campaign->turn_ns + 5e9);
    if (unasked || !settings->quiet)
        fprintf(stderr,
                "pirate: %srunning it again, whole, at %zu sizes: up to %zu more runs, about %.0f "
                "s%s\n",
                unasked ? "that run gave no sure curve; " : "", sizes.count, runs,
                ceil((double)runs * campaign->turn_ns / 1e9),
                unasked ? " (--runs=1 never repeats)" : "");
    for (uint32_t round = 1; turns_left(campaign) >= (settings->runs > 0 ? 1 : sizes.count);
         round++) {
        whole_run_round(campaign, sizes, round);
        if (is_done(campaign))
            break;
    }
}

static void advise_repeating(const struct campaign *campaign, Job *job, const char *reason)
{
    enum { RUNS_WORTH_MAKING = 21 };
    const struct settings *settings = campaign->settings;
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

/* Says why, where the user would expect more runs. */
static bool may_repeat(const struct campaign *campaign, bool whole)
{
    const struct settings *settings = campaign->settings;
    bool asked = settings->runs != RUNS_UNASKED || settings->work.kind == WORK_RUN;
    if (turns_left(campaign) == 0 && (settings->runs > 0 || !whole || has_stopped(campaign)))
        return false;
    for (size_t i = 0; i < campaign->count; i++) {
        const struct behaviour *behaviour = &campaign->behaviour[i];
        if (settings->runs <= 0 && is_idle_or_instant(behaviour))
            return false;
        const char *reason = asked && !behaviour->read_pipe ? NULL : unlike_a_benchmark(behaviour);
        if (!reason && whole && settings->runs <= 0 && turns_left(campaign) < FEWEST_WHOLE_RUNS)
            reason = "enough whole runs would not fit --budget";
        if (reason) {
            advise_repeating(campaign, campaign->jobs[i], reason);
            return false;
        }
    }
    return true;
}

static bool needs_whole_runs(const struct campaign *campaign)
{
    const struct settings *settings = campaign->settings;
    if (campaign->jobs[0]->rig->sizes.count < 2 || settings->duration_ns)
        return false;
    bool needed = settings->work.kind == WORK_RUN;
    for (size_t i = 0; settings->work.kind == WORK_AUTO && i < campaign->count; i++) {
        g_autoptr(Curve) curve = curve_so_far(campaign->jobs[i]);
        const struct series *visits = curve->tally->visits;
        /* Steady work that a few more sweeps would serve, or pirates that no run can use. */
        bool promising = settings->runs != RUNS_UNASKED && curve->work_steady &&
                         curve->work != WORK_RUN &&
                         (visits->blocks[curve->work].count > 1 ||
                          2 * visits->faults[FAULT_NONE] < visits->samples);
        bool hopeless = visits->samples > MOST_REJECTED_IN_A_ROW && !visits->faults[FAULT_NONE] &&
                        settings->runs == RUNS_UNASKED;
        needed |= !curve->estimate.has_curve && !promising && !hopeless;
        needed |= curve->estimate.has_curve && curve->verdict != VERDICT_SENSITIVE &&
                  doubt_about_io(curve);
        needed |= !work_is_alike(tally_steady_work(curve->tally),
                                 tally_steady_work(campaign->jobs[0]->recording->tally));
    }
    return needed;
}

static void measure(struct campaign *campaign)
{
    const Rig *rig = campaign->jobs[0]->rig;
    struct run_order first = {rig->sampling.once ? RUN__KIND__WHOLE : RUN__KIND__SWEEPING,
                              rig->sizes.bytes[0], 0};
    campaign->began_ns = monotonic_ns();
    take_turn(campaign, first);
    if (campaign->settings->pid)
        return;
    bool whole = needs_whole_runs(campaign);
    if ((!whole && campaign->settings->runs == RUNS_UNASKED) || !may_repeat(campaign, whole))
        return;
    if (whole)
        repeat_whole_runs(campaign);
    else
        repeat_sweeps(campaign, first);
    if (!campaign->settings->quiet)
        progress_bar_clear();
}

static void run_controls(struct campaign *campaign)
{
    if (has_stopped(campaign))
        return;
    if (campaign->behaviour[0].read_pipe) {
        advise_repeating(campaign, campaign->jobs[0], READ_A_PIPE);
        return;
    }
    job_say(campaign->jobs[0], "making %d control runs, half of them with no pirate",
            2 * CONTROL_PAIRS);
    for (int i = 0; i < 2 * CONTROL_PAIRS; i++)
        take_turn(campaign,
                  (struct run_order){
                      (i + 1) / 2 % 2 ? RUN__KIND__SAMPLED_CONTROL : RUN__KIND__CONTROL, 0, 0});
}

static void warm_up(struct campaign *campaign)
{
    for (unsigned i = 0; i < campaign->settings->warmups && !has_stopped(campaign); i++) {
        GError *error = NULL;
        take_turn(campaign, (struct run_order){RUN__KIND__WARMUP});
        if (!campaign->behaviour[0].read_pipe)
            continue;
        fail(&error, "the warm-up used up the input, for " READ_A_PIPE "; give --input a file");
        job_fail(campaign->jobs[0], error, EXIT_OWN_ERROR);
    }
    campaign->turns = 0;
}

void drive_jobs(Job *const *jobs, size_t count)
{
    const struct settings *settings = jobs[0]->rig->settings;
    struct behaviour behaviour[MAX_JOBS] = {{0}};
    struct campaign campaign = {jobs, count, settings, behaviour};
    if (!run_hook(jobs[0], "--setup", settings->setup, "before the first run"))
        return;
    warm_up(&campaign);
    measure(&campaign);
    if (settings->control)
        run_controls(&campaign);
    run_hook(jobs[0], "--cleanup", settings->cleanup, "after the last run");
}
