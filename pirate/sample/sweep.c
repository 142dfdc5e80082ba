#include "pirate/sample/sweep.h"

#include <math.h>
#include <sys/resource.h>
#include <sys/syscall.h>

enum { SWEEPS_PER_LINGER = 3, LINGER_SETTLES = 4, QUICK_SWEEPS = 6 };
static const uint64_t SHORTEST_LINGER_NS = 80000000;
static const uint64_t CHECK_EVERY_NS = 20000000; /* where one size is held */
static const uint64_t REUNITE_NS = 250000000;    /* before a visit is made, and rejected, anyway */
static const uint64_t LONGEST_OVERFLOW_NS = 1000000000;
static const uint64_t QUICK_NS = 1000000000;
static const uint64_t WORK_PATIENCE_NS = 3000000000;

struct sweep {
    const struct measurement *measurement;
    const struct waiter *waiter;
    Job *job;
    Crew *crew;
    uint32_t number, previous_bytes;
    uint64_t period_ns;
    struct inspection last;
    enum settling settled;
    bool baseline_counted; /* the latest baseline visit went into the settling test */
};

void wake_promptly(bool promptly)
{
    /* A short slice wins the CPU at once from Linux 6.12 on, and needs no privilege. */
    const uint64_t SHORT_SLICE_NS = 500000;
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime_ns, deadline_ns, period_ns;
    } attributes = {.size = sizeof attributes, .policy = SCHED_OTHER};
    attributes.nice = getpriority(PRIO_PROCESS, 0);
    attributes.runtime_ns = promptly ? SHORT_SLICE_NS : 0;
    if (sched_getscheduler(0) == SCHED_OTHER)
        syscall(SYS_sched_setattr, 0, &attributes, 0);
}

static void reunite(struct sweep *sweep)
{
    uint64_t end_ns = monotonic_ns() + REUNITE_NS;
    bool together = false;
    crew_take(sweep->crew, 0);
    while (!together && monotonic_ns() < end_ns && waiter_sleep(sweep->waiter, 0))
        together = crew_reunite(sweep->crew, CHECK_EVERY_NS);
    sweep->last = crew_inspect(sweep->crew);
    sweep->previous_bytes = 0;
}

static bool measure_window(const struct sweep *sweep)
{
    const struct sampling *sampling = &sweep->job->rig->sampling;
    if (sampling->instructions && !waiter_next_overflow(sweep->waiter, LONGEST_OVERFLOW_NS))
        return false;
    sampler_begin(sweep->measurement->sampler);
    if (sampling->instructions ? !waiter_next_overflow(sweep->waiter, LONGEST_OVERFLOW_NS)
                               : !waiter_sleep(sweep->waiter, sweep->period_ns))
        return false;
    sampler_end(sweep->measurement->sampler);
    return true;
}

static void test_settling(struct sweep *sweep, const PerfCtrDump *frame)
{
    const Tally *tally = sweep->job->recording->tally;
    const struct sizes *sizes = &sweep->job->rig->sizes;
    enum work work = tally_steady_work(tally);
    bool lingered = frame->kind == PERF_CTR_DUMP__KIND__LINGER;
    double cost_per_work = work == WORK_NONE ? NAN
                                             : sample_cost(&tally->scope, frame) /
                                                   sample_work(&tally->scope, frame, work);
    bool counts = isfinite(cost_per_work) && cost_per_work > 0 && frame->sweep > 0 &&
                  sample_fault(tally->header, &tally->scope.roles, frame) == FAULT_NONE;
    size_t size = 0;
    while (sizes->bytes[size] != frame_requested_bytes(frame))
        size++;
    if (counts && !lingered)
        settling_add_visit(&sweep->job->settling, work, size,
                           (double)sweep->previous_bytes / largest_size(sizes), cost_per_work);
    else if (counts && sweep->baseline_counted)
        settling_add_linger(&sweep->job->settling, cost_per_work);
    sweep->baseline_counted = counts && size == 0;
}

static bool visit(struct sweep *sweep, PerfCtrDump__Kind kind, uint32_t bytes, uint64_t settle_ns)
{
    Sampler *sampler = sweep->measurement->sampler;
    const struct sampling *sampling = &sweep->job->rig->sampling;
    if (!crew_in_place(sweep->crew, &sweep->last))
        reunite(sweep);
    bool fixed = sweep->job->rig->sizes.count == 1;
    crew_take(sweep->crew, bytes);
    sampler_follow(sampler);
    if (!waiter_sleep(sweep->waiter, fixed && sweep->previous_bytes == bytes ? 0 : settle_ns) ||
        !measure_window(sweep))
        return false;

    sweep->last.probes = sweep->last.hits = 0;
    sampler_add_inspection(sampler, &sweep->last);
    sweep->last = crew_inspect(sweep->crew);
    sampler_add_inspection(sampler, &sweep->last);
    PerfCtrDump *frame = sampler_frame(sampler, kind, bytes);
    FIELD_SET(frame, sweep, sweep->number);
    FIELD_SET(frame, settle_ns, sweep->job->settling.settle_ns);
    FIELD_SET(frame, previous_bytes, sweep->previous_bytes);
    /* In a window far past its period, time off the CPU is a stop or a pause by the host. */
    if (!sampling->instructions && frame->elapsed_ns > 2 * sweep->period_ns + CHECK_EVERY_NS)
        FIELD_SET(frame, target_lost_ns,
                  frame->elapsed_ns - CLAMP(frame->cpu_ns, sweep->period_ns, frame->elapsed_ns));
    if (sweep->settled != SETTLING_UNKNOWN)
        FIELD_SET(frame, settled, sweep->settled == SETTLING_HOLDS);
    if (!fixed)
        test_settling(sweep, frame);
    recording_put(sweep->job->recording);
    sweep->previous_bytes = bytes;
    return true;
}

static bool sweep_once(struct sweep *sweep)
{
    struct sizes order = sweep->job->rig->sizes;
    uint64_t settle_ns = sweep->job->settling.settle_ns;
    shuffle_sizes(&order, sweep->job->rig->random);
    for (size_t i = 0; i < order.count; i++) {
        if (!visit(sweep, PERF_CTR_DUMP__KIND__VISIT, order.bytes[i], settle_ns))
            return false;
        if (sweep->baseline_counted && sweep->number % SWEEPS_PER_LINGER == 0 &&
            !visit(sweep, PERF_CTR_DUMP__KIND__LINGER, 0,
                   MAX(SHORTEST_LINGER_NS, LINGER_SETTLES * settle_ns)))
            return false;
    }
    return true;
}

static void look_for_work(Job *job)
{
    const struct settings *settings = job->rig->settings;
    const Tally *tally = job->recording->tally;
    if (tally_steady_work(tally) != WORK_NONE || settings->work.kind == WORK_RUN ||
        job->rig->sizes.count == 1 || tally->runs->len > settings->warmups)
        return;
    bool idle = tally->visits->faults[FAULT_IDLE] > tally->visits->samples / 2;
    if (!settings->pid) {
        job_say(job, "%s",
                idle ? "the target is idle so far"
                     : "no steady work found so far; if none comes, a curve needs whole runs");
        return;
    }
    recording_notice(job->recording, "no-work",
                     idle ? "Put it under load, and attach again."
                          : "Count calls with --work=function:SYMBOL or an event with "
                            "--work=event:NAME, or start it with PIRATE_PROGRESS set and a "
                            "progress point in it.",
                     "Stopped early: the process %s.", idle ? "is idle" : "shows no steady work");
    job_stop(job, END__CAUSE__FAILED, EXIT_OWN_ERROR);
}

void sweep_sizes(const struct measurement *measurement)
{
    Job *job = measurement->waiter.job;
    struct sweep sweep = {measurement,
                          &measurement->waiter,
                          job,
                          job->rig->crew,
                          .period_ns = job->rig->sampling.period_ns,
                          .settled = settling_judge(&job->settling)};
    uint64_t began_ns = monotonic_ns(), look_ns = began_ns + WORK_PATIENCE_NS;
    crew_take(sweep.crew, 0);
    sweep.last = crew_inspect(sweep.crew);
    for (; sweep_once(&sweep); sweep.number++) {
        sampler_rotate(measurement->sampler);
        energy_update(measurement->energy);
        settling_adapt(&job->settling);
        sweep.settled = settling_judge(&job->settling);
        if (sweep.number + 1 >= QUICK_SWEEPS && monotonic_ns() - began_ns > QUICK_NS)
            sweep.period_ns = job->rig->sampling.later_period_ns;
        if (monotonic_ns() > look_ns) {
            look_ns = UINT64_MAX;
            look_for_work(job);
        }
    }
}

void hold_size(const struct measurement *measurement, uint32_t bytes)
{
    Crew *crew = measurement->waiter.job->rig->crew;
    struct inspection found;
    uint64_t next_ns = monotonic_ns(), now_ns;
    crew_take(crew, bytes);
    /* Checks keep an even beat, so that their share is a share of the time. */
    do {
        found = crew_inspect(crew);
        sampler_add_inspection(measurement->sampler, &found);
        next_ns = MAX(next_ns + CHECK_EVERY_NS, monotonic_ns());
        if (!crew_in_place(crew, &found))
            crew_reunite(crew, CHECK_EVERY_NS / 2);
        target_update(measurement->waiter.target);
        energy_update(measurement->energy);
        now_ns = monotonic_ns();
    } while (waiter_sleep(&measurement->waiter, next_ns > now_ns ? next_ns - now_ns : 0));
    sampler_end(measurement->sampler);
}
