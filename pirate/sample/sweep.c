#include "pirate/sample/sweep.h"

#include "analysis/requests/join.h"
#include "analysis/samples/outlook.h"

#include "pirate/sample/sweep_plan.h"
#include <math.h>

/* A linger takes as long as several visits, so it is made now and then. */
enum { SWEEPS_PER_LINGER = 3, LINGER_SETTLES = 4 };
static const uint64_t SHORTEST_LINGER_NS = 80000000;

/* Until it has had both, a run may be too short for a curve at the later period. */
enum { QUICK_SWEEPS = 6 };
static const uint64_t QUICK_NS = 1000000000;

static const uint64_t CHECK_EVERY_NS = 20000000; /* where one condition is held */
static const uint64_t REGROUP_NS = 250000000;    /* before a visit is made, and rejected, anyway */
static const uint64_t LONGEST_OVERFLOW_NS = 1000000000; /* for a target that has gone idle */

struct sweep {
    const struct measurement *with;
    struct schedule *schedule;
    GError **error;
    uint32_t number;
    struct condition previous;
    uint64_t period_ns;
    bool in_reach;
    /* The largest size, where an all-clear is in question; else the baseline. */
    struct condition watched;
    struct condition in_doubt; /* likewise, where uneven work needs more visits to it */
    unsigned rejected_in_a_row;
    uint64_t began_ns, left_watched_ns, left_baseline_ns;
    enum settling settled;
};

static void regroup(struct sweep *sweep)
{
    uint64_t end_ns = monotonic_ns() + REGROUP_NS;
    pressures_apply(sweep->with->pressures, sweep->previous = cache_taken(0));
    while (!sweep->in_reach && monotonic_ns() < end_ns && waiter_sleep(&sweep->with->waiter, 0))
        sweep->in_reach = pressures_regroup(sweep->with->pressures, CHECK_EVERY_NS);
}

/* Other tenants change the core's speed every few milliseconds. */
static bool sleep_timing_core(const struct measurement *measurement, uint64_t ns)
{
    const uint64_t EVERY_NS = 4000000, MOST_TIMES = 16;
    uint64_t began_ns = monotonic_ns(), times = CLAMP(ns / EVERY_NS, 1, MOST_TIMES);
    for (uint64_t i = 1; i <= times; i++) {
        if (!waiter_sleep(&measurement->waiter, excess(began_ns + ns * i / times, monotonic_ns())))
            return false;
        sampler_time_core(measurement->sampler);
    }
    return true;
}

static bool measure_window(const struct sweep *sweep, struct condition condition,
                           uint64_t period_ns)
{
    const struct waiter *waiter = &sweep->with->waiter;
    bool by_instructions = sweep->schedule->sampling->instructions;
    if (by_instructions && !waiter_next_overflow(waiter, LONGEST_OVERFLOW_NS))
        return false;
    sampler_begin(sweep->with->sampler, condition);
    if (by_instructions ? !waiter_next_overflow(waiter, LONGEST_OVERFLOW_NS)
                        : !sleep_timing_core(sweep->with, period_ns))
        return false;
    sampler_end(sweep->with->sampler);
    return true;
}

/* For the test of settling, which needs only to tell much from little. */
static uint64_t cache_disturbed_by(struct condition condition, const PerfHeader *header)
{
    return condition.kind == PRESSURE_CACHE       ? condition.level
           : condition.kind == PRESSURE_NEIGHBOUR ? header->p_setup->cache_size / 2
                                                  : 0;
}

/* Returns whether its evidence is good. */
static bool put_visit(const struct sweep *sweep, PerfCtrDump__Kind kind, struct condition condition)
{
    PerfCtrDump *frame = sampler_frame(sweep->with->sampler, kind, condition);
    FIELD_SET(frame, sweep, sweep->number);
    FIELD_SET(frame, settle_ns, sweep->schedule->settle_ns);
    FIELD_SET(frame, previous_bytes,
              cache_disturbed_by(sweep->previous, sweep->with->recording->tally->header));
    /* In a window far past its period, time off the CPU is a stop or a pause by the host. */
    if (!sweep->schedule->sampling->instructions &&
        frame->elapsed_ns > 2 * sweep->period_ns + CHECK_EVERY_NS)
        FIELD_SET(frame, target_lost_ns,
                  frame->elapsed_ns - CLAMP(frame->cpu_ns, sweep->period_ns, frame->elapsed_ns));
    if (sweep->settled != SETTLING_UNKNOWN)
        FIELD_SET(frame, settled, sweep->settled == SETTLING_HOLDS);
    const Tally *tally = sweep->with->recording->tally;
    bool good = sample_fault(tally->header, &tally->scope.roles, frame) == FINDING_NONE;
    recording_put(sweep->with->recording);
    return good;
}

static bool visit(struct sweep *sweep, PerfCtrDump__Kind kind, struct condition condition,
                  uint64_t settle_ns, uint64_t period_ns)
{
    if (!sweep->in_reach)
        regroup(sweep);
    bool unchanging =
        sweep->schedule->conditions->count == 1 && same_condition(sweep->previous, condition);
    pressures_apply(sweep->with->pressures, condition);
    if (!sampler_follow(sweep->with->sampler, sweep->error) ||
        !waiter_sleep(&sweep->with->waiter, unchanging ? 0 : settle_ns) ||
        !measure_window(sweep, condition, period_ns))
        return false;
    sweep->in_reach = pressures_inspect(sweep->with->pressures);
    bool good = put_visit(sweep, kind, condition);
    sweep->previous = condition;
    sweep->rejected_in_a_row = good ? 0 : sweep->rejected_in_a_row + 1;
    if (is_baseline(condition))
        sweep->left_baseline_ns = monotonic_ns();
    if (good && condition.kind == PRESSURE_CACHE && condition.level >= sweep->watched.level)
        sweep->left_watched_ns = monotonic_ns();
    return true;
}

static bool usual_visit(struct sweep *sweep, struct condition condition)
{
    return visit(sweep, PERF_CTR_DUMP__KIND__VISIT, condition, sweep->schedule->settle_ns,
                 sweep->period_ns);
}

/* Before the next visit, goes back to the watched size if that is due, and again if that visit is
 * rejected. Half as often, the baseline comes with it, to tell a slow phase from one that needs
 * cache. */
static bool keep_watch(struct sweep *sweep, struct condition next)
{
    uint64_t now_ns = monotonic_ns(), visit_ns = sweep->schedule->settle_ns + sweep->period_ns;
    uint64_t longest_ns = longest_absence_ns(now_ns - sweep->began_ns, visit_ns);
    /* The tests that follow the baseline are part of the absence. */
    uint64_t away_ns = visit_ns * (is_baseline(next) ? 2 : 1);
    if (is_baseline(sweep->watched) || sweep->rejected_in_a_row > 1 ||
        (next.kind == PRESSURE_CACHE && next.level >= sweep->watched.level) ||
        now_ns + away_ns <= sweep->left_watched_ns + longest_ns)
        return true;
    return usual_visit(sweep, sweep->watched) &&
           (sweep->rejected_in_a_row != 1 || usual_visit(sweep, sweep->watched)) &&
           (is_baseline(next) || now_ns < sweep->left_baseline_ns + 2 * longest_ns ||
            usual_visit(sweep, cache_taken(0)));
}

/* The tests that are set against the baseline come right after it, so that they need not settle. */
static bool test_baseline(struct sweep *sweep)
{
    const Tally *tally = sweep->with->recording->tally;
    enum work work = tally_steady_work(tally);
    uint64_t linger_ns = MAX(SHORTEST_LINGER_NS, LINGER_SETTLES * sweep->schedule->settle_ns),
             test_ns = 0;
    if (sweep->number == 0 || sweep->schedule->conditions->count == 1)
        return true;
    if (sweep->in_reach && sweep->number % SWEEPS_PER_LINGER == 0 &&
        !visit(sweep, PERF_CTR_DUMP__KIND__LINGER, cache_taken(0), linger_ns, sweep->period_ns))
        return false;
    bool has_work = work != WORK_NONE && !work_is_whole(work);
    /* Requests are counted only at the end. */
    if (has_work || sweep->schedule->logs->count > 0)
        test_ns = clock_test_ns(++sweep->schedule->sweeps_with_work, sweep->period_ns,
                                has_work ? outlook_roughness(tally, work) : 1,
                                !is_baseline(sweep->in_doubt));
    return test_ns == 0 || visit(sweep, PERF_CTR_DUMP__KIND__VISIT, clock_test(), 0, test_ns);
}

static bool dwell(struct sweep *sweep, size_t visits_so_far)
{
    bool baseline_first = g_rand_boolean(sweep->schedule->random);
    size_t pairs = is_baseline(sweep->in_doubt) ? 0 : dwelling_pairs(visits_so_far);
    for (size_t i = 0; i < 2 * pairs; i++)
        if (!usual_visit(sweep, i % 2 == baseline_first ? sweep->in_doubt : cache_taken(0)))
            return false;
    return true;
}

static bool sweep_once(struct sweep *sweep)
{
    struct schedule *schedule = sweep->schedule;
    const Tally *tally = sweep->with->recording->tally;
    if (schedule->fitted_to)
        add_smaller_sizes(schedule->conditions, tally, schedule->fitted_to);
    struct conditions order =
        schedule->fitted_to
            ? plan_sweep(schedule->conditions, tally, schedule->deciding, schedule->sweeps++)
            : *schedule->conditions;
    shuffle_conditions(&order, schedule->random);
    for (size_t i = 0; i < order.count; i++)
        if (!keep_watch(sweep, order.at[i]) || !usual_visit(sweep, order.at[i]) ||
            (is_baseline(order.at[i]) && !test_baseline(sweep)))
            return false;
    return dwell(sweep, order.count);
}

static struct condition largest_asked(const struct conditions *conditions)
{
    struct condition largest = cache_taken(0);
    for (size_t i = 0; i < conditions->count; i++)
        if (conditions->at[i].kind == PRESSURE_CACHE && conditions->at[i].level > largest.level)
            largest = conditions->at[i];
    return conditions->count > 2 ? largest : cache_taken(0);
}

static void look_ahead(struct sweep *sweep)
{
    enum { SWEEPS_TO_JUDGE_BY = 4 };
    const Tally *tally = sweep->with->recording->tally;
    enum work work = tally_steady_work(tally);
    struct condition held = outlook_largest_held(tally, LEAST_HELD_SHARE);
    bool flat = sweep->schedule->conditions->count > 1 && !outlook_is_slowed(tally, work, held),
         uneven = work < WORK_RUN && sweep->schedule->sweeps_with_work >= SWEEPS_TO_JUDGE_BY &&
                  outlook_roughness(tally, work) >= EVEN_ROUGHNESS;
    sweep->watched = flat ? outlook_largest_held(tally, NEARLY_HELD) : cache_taken(0);
    /* Pace is rough in any one sample. */
    sweep->in_doubt = (flat && uneven) || work == WORK_PACE ? held : sweep->schedule->deciding;
}

static void adapt_settling(struct sweep *sweep)
{
    const Tally *tally = sweep->with->recording->tally;
    struct schedule *schedule = sweep->schedule;
    uint64_t settle_ns = schedule->settle_ns;
    sweep->settled = tally_settling(tally, tally_steady_work(tally));
    schedule->settle_ns = next_settle_ns(schedule->sampling, settle_ns, sweep->settled);
    if (schedule->settle_ns != settle_ns)
        sweep->settled = SETTLING_UNKNOWN;
}

/* One slow moment, as at start-up, does not lengthen the visits for good. */
static void fit_to_requests(struct sweep *sweep)
{
    struct schedule *schedule = sweep->schedule;
    double earlier_ns = schedule->p99_ns;
    schedule->p99_ns = recent_p99_ns(schedule->logs, sweep->with->recording->tally->header);
    if (isfinite(earlier_ns) && isfinite(schedule->p99_ns))
        sweep->period_ns = period_for_requests(schedule->sampling, sweep->period_ns,
                                               fmin(earlier_ns, schedule->p99_ns));
    if (!schedule->sampling->settle_given)
        schedule->settle_ns = MAX(schedule->settle_ns, queue_settle_ns(sweep->period_ns));
}

bool sweep_conditions(const struct measurement *measurement, struct schedule *schedule,
                      GError **error)
{
    GError *problem = NULL;
    struct sweep sweep = {measurement, schedule, &problem,
                          .period_ns = schedule->sampling->period_ns,
                          .watched = largest_asked(schedule->conditions)};
    sweep.began_ns = sweep.left_watched_ns = sweep.left_baseline_ns = monotonic_ns();
    pressures_apply(measurement->pressures, cache_taken(0));
    sweep.in_reach = pressures_inspect(measurement->pressures);
    for (; sweep_once(&sweep) && measurement->goes_on(measurement->context); sweep.number++) {
        sampler_rotate(measurement->sampler);
        adapt_settling(&sweep);
        look_ahead(&sweep);
        if (schedule->logs->count > 0)
            fit_to_requests(&sweep);
        else if (sweep.number + 1 >= QUICK_SWEEPS && monotonic_ns() - sweep.began_ns > QUICK_NS)
            sweep.period_ns = schedule->sampling->later_period_ns;
    }
    if (problem)
        g_propagate_error(error, problem);
    return !problem;
}

uint64_t hold_condition(const struct measurement *measurement, struct condition condition)
{
    uint64_t next_ns = monotonic_ns(), known_ns = next_ns, out_of_reach_ns = 0;
    bool was_in_reach = true;
    pressures_apply(measurement->pressures, condition);
    do {
        bool in_reach = pressures_inspect(measurement->pressures);
        uint64_t checked_ns = monotonic_ns();
        /* Where two checks disagree, the change is put half way between them. */
        out_of_reach_ns += (checked_ns - known_ns) * (!in_reach + !was_in_reach) / 2;
        next_ns = MAX(next_ns + CHECK_EVERY_NS, checked_ns);
        was_in_reach = in_reach || pressures_regroup(measurement->pressures, CHECK_EVERY_NS / 2);
        known_ns = in_reach ? checked_ns : monotonic_ns();
        out_of_reach_ns += known_ns - checked_ns;
        /* A host that has just parted them is likely to do so again. */
        next_ns = in_reach ? next_ns : known_ns + CHECK_EVERY_NS / 4;
        sampler_keep_up(measurement->sampler);
        measurement->goes_on(measurement->context);
    } while (sleep_timing_core(measurement, excess(next_ns, monotonic_ns())));
    sampler_end(measurement->sampler);
    return out_of_reach_ns + (was_in_reach ? 0 : monotonic_ns() - known_ns);
}
