#include "pirate/run/next_step.h"

#include "analysis/assess/doubts.h"
#include "analysis/assess/open_questions.h"
#include "analysis/assess/verdict.h"
#include "analysis/curve/pace.h"

#include <math.h>

/* A host that spoils so many tries is not about to stop. */
enum { TRIES_PER_RUN = 3, MOST_REJECTED_IN_A_ROW = 12 };

bool repeats_were_asked_for(const struct settings *settings)
{
    return settings->runs != RUNS_UNASKED || work_is_whole(settings->work.kind);
}

static bool sweeps_need_whole_runs(const struct settings *settings, const Assessment *first)
{
    const Curve *curve = first->curve;
    const struct series *visits = curve->tally->visits;
    if (settings->work.kind != WORK_AUTO)
        return work_is_whole(settings->work.kind);
    if (curve->estimate.has_curve)
        return !(first->usable && all_are_slowed(curve)) && curve_needs_whole_runs(curve);
    /* Steady work that a few more sweeps would serve, or pirates that no run can use. */
    bool promising = settings->runs != RUNS_UNASKED && curve->work_steady &&
                     !work_is_whole(curve->work) &&
                     !(curve->work == WORK_PACE && pace_obstacle(curve->tally)) &&
                     (visits->blocks[curve->work].count > 1 ||
                      2 * visits->faults[FINDING_NONE] < visits->samples);
    bool hopeless = visits->samples > MOST_REJECTED_IN_A_ROW && !visits->faults[FINDING_NONE] &&
                    settings->runs == RUNS_UNASKED;
    return !promising && !hopeless;
}

/* Each job's pace is in a unit of its own, so it does not serve every question. */
static bool lack_common_work(Assessment *const *jobs, size_t count, bool pace_serves)
{
    bool counted_alike = true, paced = pace_serves;
    for (size_t i = 0; i < count; i++) {
        const Curve *curve = jobs[i]->curve;
        counted_alike &= work_is_alike(tally_steady_work(curve->tally),
                                       tally_steady_work(jobs[0]->curve->tally)) &&
                         (pace_serves || curve->work != WORK_PACE);
        paced &= work_is_steady(&curve->tally->visits->census[WORK_PACE], WORK_PACE) &&
                 !pace_obstacle(curve->tally);
    }
    return !counted_alike && !paced;
}

static bool sweeps_may_yet_compare(const struct history *history, const Assessment *job)
{
    return (job->usable && history->measured_turns < RUNS_TO_JUDGE_BY &&
            history->settings->runs <= 0) ||
           is_about_to_show_a_slowdown(job);
}

/* Whether sweeps for the rest of the budget would bring the margin under a noticeable slowdown. */
static bool would_become_narrow(const struct history *history, const struct point *hardest)
{
    double gain = sqrt(1 + (double)turns_left(history) / history->measured_turns);
    return log(hardest->slowdown_high / hardest->slowdown.value) <= gain * log(NOTICEABLE_SLOWDOWN);
}

/* Whole runs tell more for their time than a rough stand-in for work, but they start from nothing.
 * So they need most of the turns, with a round to spare. */
static bool sweeps_would_not_decide(const struct history *history, const Assessment *job)
{
    const struct point *between = point_in_between(job);
    size_t turns = turns_left(history);
    if (!between || !(job->curve->work == WORK_PACE || curve_only_shows_slowdowns(job->curve)) ||
        turns < MAX(FEWEST_WHOLE_RUNS + 2, 2 * history->measured_turns))
        return false;
    bool takes_too_long = job->until_sure_ns > (double)turns * history->turn_ns;
    /* Whole runs would be no narrower, but they have none of the excess of touches. */
    if (would_become_narrow(history, between))
        return takes_too_long && job->curve->work == WORK_PACE;
    return takes_too_long || !point_shows_a_slowdown(between);
}

/* What such sweeps leave out stands only in the way of an all-clear. */
static bool sweeps_may_show_a_slowdown(const struct history *history, const Assessment *job)
{
    struct points sizes = curve_points_of(job->curve, PRESSURE_CACHE);
    const struct point *hardest = hardest_point(sizes);
    return job->usable && hardest && !surely_slowed_point(sizes) &&
           point_leans_to_a_slowdown(hardest) && job->curve->clock != CLOCK_TIED &&
           job->curve->coverage.at_work >= MOST_OF_THE_JOB &&
           (turns_left(history) < FEWEST_WHOLE_RUNS || would_become_narrow(history, hardest));
}

/* A host moves CPUs apart for seconds at a time, which says nothing against sweeps. But another
 * sweep must not take the last chance of whole runs. */
static bool host_spoilt_the_sweeps(const struct history *history, const Assessment *job)
{
    const double MUCH = 0.1;
    const struct series *visits = job->curve->tally->visits;
    size_t spoilt = visits->faults[FINDING_APART] + visits->faults[FINDING_SAME_CORE];
    return history->measured_turns < RUNS_TO_JUDGE_BY && !is_decided(job) &&
           turns_left(history) != FEWEST_WHOLE_RUNS &&
           (double)spoilt > MUCH * (double)visits->samples;
}

void choose_whole_runs(struct history *history, Assessment *const *jobs, bool pace_serves)
{
    const struct settings *settings = history->settings;
    bool rivals = history->jobs > 1 && settings->work.kind == WORK_AUTO,
         alone = history->jobs == 1 && settings->work.kind == WORK_AUTO,
         unlike = rivals && lack_common_work(jobs, history->jobs, pace_serves);
    for (size_t i = 0; i < history->jobs; i++) {
        bool may_go_on = alone && settings->runs <= 0 && turns_left(history) > 0,
             spoilt = may_go_on && host_spoilt_the_sweeps(history, jobs[i]),
             sweeps_on =
                 rivals ? pace_serves && sweeps_may_yet_compare(history, jobs[i])
                        : spoilt || (may_go_on && sweeps_may_show_a_slowdown(history, jobs[i]));
        history->of[i].needs_samples |= alone && sweeps_on;
        history->of[i].needs_whole_runs =
            unlike || (alone && !spoilt && sweeps_would_not_decide(history, jobs[i])) ||
            (sweeps_need_whole_runs(settings, jobs[i]) && !sweeps_on);
    }
}

bool has_had_time_for_the_curve(double spent_ns, const struct settings *settings)
{
    const double SHARE_OF_BUDGET = 0.2;
    return spent_ns >= SHARE_OF_BUDGET * (double)settings->budget_ns;
}

size_t turns_left(const struct history *history)
{
    const struct settings *settings = history->settings;
    if (settings->runs > 0)
        return settings->runs - history->measured_turns;
    bool sweeps = history->round_length == 0 && !history->of[0].needs_whole_runs;
    uint64_t budget_ns =
        sweeps && settings->sweeping_budget_ns ? settings->sweeping_budget_ns : settings->budget_ns;
    double left_ns = (double)budget_ns - history->spent_ns;
    return (size_t)CLAMP(left_ns / history->turn_ns, 0, MAX_RUNS / 2.0 - history->measured_turns);
}

static bool is_done(const struct history *history)
{
    for (size_t i = 0; i < history->jobs; i++)
        if (history->of[i].runs_differ)
            return true;
    if (history->nothing_left || history->rejected_in_a_row >= MOST_REJECTED_IN_A_ROW)
        return true;
    if (history->settings->runs > 0 || history->of[0].awaits_bandits)
        return false;
    return (history->jobs == 1 ? history->of[0].tight : history->answered) ||
           (history->settings->runs == RUNS_UNASKED && history->of[0].sure &&
            has_had_time_for_the_curve(history->spent_ns, history->settings));
}

static bool needs_samples(const struct history *history)
{
    const struct standing *job = &history->of[0];
    /* An open cause is no reason to ask whether the command is safe to repeat. */
    bool for_the_cause =
        job->awaits_bandits && (history->may_repeat || !unlike_a_benchmark(&job->behaviour));
    /* Who gives --duration has said how long it may take. */
    return (job->needs_samples || for_the_cause) && !history->settings->duration_ns;
}

static struct step sweep_again(const struct history *history)
{
    bool enough = history->settings->runs == RUNS_UNASKED
                      ? !needs_samples(history)
                      : history->most_sweeping_turns && history->settings->runs <= 0 &&
                            history->measured_turns >= history->most_sweeping_turns;
    return (struct step){turns_left(history) > 0 && !is_done(history) && !enough ? STEP_SWEEP
                                                                                 : STEP_END};
}

static struct step next_whole_run(const struct history *history)
{
    bool in_a_round = history->place_in_round > 0 || history->tries > 0;
    if (!in_a_round && history->rounds > 0 && is_done(history))
        return (struct step){STEP_END};
    size_t needed = in_a_round || history->settings->runs > 0 ? 1 : history->round_length;
    return (struct step){turns_left(history) >= needed ? STEP_WHOLE_RUN : STEP_END};
}

static bool wants_whole_runs(const struct history *history)
{
    bool whole = false;
    for (size_t i = 0; i < history->jobs; i++)
        whole |= history->of[i].needs_whole_runs;
    return whole && !history->settings->duration_ns;
}

bool lacks_time_for_whole_runs(const struct history *history, size_t turns)
{
    return history->round_length == 0 && wants_whole_runs(history) && turns_left(history) < turns;
}

/* It declines aloud where the user would expect more runs. */
static struct step after_first_run(const struct history *history)
{
    const struct settings *settings = history->settings;
    bool whole = wants_whole_runs(history);
    if ((!whole && settings->runs == RUNS_UNASKED && !needs_samples(history)) ||
        (turns_left(history) == 0 && (settings->runs > 0 || !whole)))
        return (struct step){STEP_END};
    for (size_t i = 0; i < history->jobs; i++) {
        const struct behaviour *behaviour = &history->of[i].behaviour;
        if (settings->runs <= 0 && is_idle_or_instant(behaviour))
            return (struct step){STEP_END};
        const char *reason =
            (history->may_repeat || repeats_were_asked_for(settings)) && !behaviour->read_pipe
                ? NULL
                : unlike_a_benchmark(behaviour);
        if (!reason && settings->runs <= 0 && lacks_time_for_whole_runs(history, FEWEST_WHOLE_RUNS))
            reason = "enough whole runs would not fit --budget";
        if (reason)
            return (struct step){STEP_DECLINE_REPEATS, i, reason};
    }
    return whole ? (struct step){STEP_PLAN_WHOLE_RUNS} : sweep_again(history);
}

static struct step next_measurement(const struct history *history)
{
    if (history->measured_turns == 0)
        return (struct step){STEP_SWEEP};
    const struct settings *settings = history->settings;
    /* A client changes its service, so it is run again only when that is asked for. */
    bool once = settings->client ? !repeats_were_asked_for(settings) : settings->pid != 0;
    if (once || history->declined_repeats || history->controls > 0)
        return (struct step){STEP_END};
    if (history->round_length > 0)
        return next_whole_run(history);
    bool turns_to_whole = wants_whole_runs(history) && turns_left(history) >= FEWEST_WHOLE_RUNS;
    return history->measured_turns == 1 || turns_to_whole ? after_first_run(history)
                                                          : sweep_again(history);
}

struct step next_step(const struct history *history)
{
    if (history->stopped || history->declined_controls)
        return (struct step){STEP_END};
    if (history->warm_ups < history->settings->warmups)
        return (struct step){STEP_WARM_UP};
    struct step step = next_measurement(history);
    if (step.kind != STEP_END || !history->settings->control || history->controls == CONTROL_TURNS)
        return step;
    return history->of[0].behaviour.read_pipe ? (struct step){STEP_DECLINE_CONTROLS, 0, READ_A_PIPE}
                                              : (struct step){STEP_CONTROL};
}

static void add_whole_run(struct history *history, bool rejected)
{
    history->rejected_in_a_row = rejected ? history->rejected_in_a_row + 1 : 0;
    if (rejected && ++history->tries < TRIES_PER_RUN)
        return;
    history->tries = 0;
    history->place_in_round = (history->place_in_round + 1) % history->round_length;
    history->rounds += history->place_in_round == 0;
}

void history_add(struct history *history, struct step step, double took_ns, bool rejected)
{
    const double WEIGHT_OF_LATEST = 0.3;
    history->warm_ups += step.kind == STEP_WARM_UP;
    history->controls += step.kind == STEP_CONTROL;
    history->declined_repeats |= step.kind == STEP_DECLINE_REPEATS;
    history->declined_controls |= step.kind == STEP_DECLINE_CONTROLS;
    if (step.kind != STEP_SWEEP && step.kind != STEP_WHOLE_RUN)
        return;
    history->spent_ns += took_ns;
    history->turn_ns +=
        (history->measured_turns++ ? WEIGHT_OF_LATEST : 1) * (took_ns - history->turn_ns);
    if (step.kind == STEP_WHOLE_RUN)
        add_whole_run(history, rejected);
}
