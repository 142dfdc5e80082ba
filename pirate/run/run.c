#include "pirate/run/run.h"

#include "base/scheduling.h"
#include "base/text.h"
#include "pirate/machine/host.h"
#include "pirate/run/console.h"
#include "pirate/run/figure.h"
#include "pirate/run/launching.h"
#include "pirate/run/next_step.h"
#include "pirate/run/service.h"

#include <errno.h>
#include <string.h>
#include <sys/sysinfo.h>

static const uint64_t REGROUP_BEFORE_RUN_NS = 1000000000;

/* Most programs are past their start-up by then. */
static const uint64_t WORK_PATIENCE_NS = 3000000000, HINTS_AFTER_NS = 500000000;
static const uint64_t FIRST_ASSESSMENT_NS = 1000000000;

struct execution {
    Job *job;
    struct run_order order;
    char *name; /* as in "run 7 (8 MiB taken)" */
    struct measurement measurement;
    struct energy_meter energy;
    struct behaviour behaviour;
    uint64_t began_ns;
    uint64_t assess_after_ns; /* since it began */
    uint64_t look_for_work_ns, out_of_reach_ns;
    bool timed_out, hinted;
};

static bool is_sampled(Run__Kind kind)
{
    return kind != RUN__KIND__WARMUP && kind != RUN__KIND__CONTROL;
}

static HostState host_now(const Rig *rig)
{
    cpu_set_t cpus;
    CPU_OR(&cpus, &rig->placement.target, &rig->placement.pirates);
    return host_state("", &cpus, cpus_first(&rig->placement.target), rig->settings->pid);
}

static uint64_t memory_file_bytes(void)
{
    struct sysinfo system;
    return sysinfo(&system) == 0 ? (uint64_t)system.sharedram * system.mem_unit : 0;
}

static void put_whole_run(struct execution *run)
{
    Job *job = run->job;
    const Tally *tally = job->recording->tally;
    struct outcome outcome = waiter_outcome(&run->measurement.waiter);
    PerfCtrDump *frame = sampler_frame(run->measurement.sampler, PERF_CTR_DUMP__KIND__WHOLE_RUN,
                                       run->order.condition);
    bool failed = !outcome.ended || (outcome.status && !job->rig->settings->ignore_failure) ||
                  job->rig->signals.interrupted;
    FIELD_SET(frame, sweep, run->order.round);
    /* A figure may be a best or a median, which cannot be corrected for a share of the run. */
    if (!job->figure_pattern && !job->rig->sampling.once)
        FIELD_SET(frame, out_of_reach_ns, run->out_of_reach_ns);
    FIELD_SET(frame, unfinished, failed && !job->rig->sampling.once);
    run->behaviour.rejected =
        sample_fault(tally->header, &tally->scope.roles, frame) != FINDING_NONE;
    if (job->figure_pattern && !failed)
        read_run_figure(job, run->name, frame);
    recording_put(job->recording);
}

/* Another run would be no longer. */
static void stop_within_delay(Job *job)
{
    recording_find(job->recording, FINDING(DELAY_TOO_LONG));
    job_stop(job, END__CAUSE__FINISHED, 0);
}

static void look_for_work(Job *job, const Target *target)
{
    const struct settings *settings = job->rig->settings;
    const Tally *tally = job->recording->tally;
    if (tally_steady_work(tally) != WORK_NONE || work_is_whole(settings->work.kind) ||
        settings->logs.count > 0 || job->rig->conditions.count == 1 ||
        tally->runs->len > settings->warmups)
        return;
    bool idle = tally->visits->faults[FINDING_IDLE] > tally->visits->samples / 2;
    if (settings->pid && !settings->client)
        give_up_on_work(job, target, idle);
    else
        job_say(job, "%s",
                idle ? "the target is idle so far"
                     : "no steady work found so far; if none comes, a curve needs whole runs");
}

static void pass_output_on(const Job *job)
{
    for (size_t i = 0; i < G_N_ELEMENTS(job->captures) && job->captures[i]; i++)
        capture_drain(job->captures[i]);
}

/* An attached process has no end of its own, so --budget may give it one. */
static bool ends_by_budget(const struct settings *settings)
{
    return settings->pid && settings->budget_given && !settings->client && !settings->duration_ns;
}

/* Returns whether there is more to find out. It takes the target's CPU, so it is done ever more
 * rarely. */
static bool assess_midway(struct execution *run, uint64_t elapsed_ns)
{
    const uint64_t LONGEST_WAIT_NS = 5000000000;
    Job *job = run->job;
    const struct settings *settings = job->rig->settings;
    g_autoptr(Assessment) so_far =
        assess(curve_from_tally(job->recording->tally, job->recording->path, false));
    run->assess_after_ns = elapsed_ns + CLAMP(elapsed_ns / 4, FIRST_ASSESSMENT_NS, LONGEST_WAIT_NS);
    job_steer(job, so_far);
    bool shares_the_terminal = (job->argv || settings->client) && isatty(STDOUT_FILENO);
    if (job->runs == 1 && !settings->quiet && !shares_the_terminal)
        progress_time_show((double)elapsed_ns);
    return !ends_by_budget(settings) || job_awaits_bandits(job, so_far) ||
           !(is_decided(so_far) && has_had_time_for_the_curve((double)elapsed_ns, settings));
}

static bool goes_on(void *context)
{
    struct execution *run = context;
    const Target *target = run->measurement.waiter.target;
    uint64_t elapsed_ns = monotonic_ns() - run->began_ns;
    pass_output_on(run->job);
    energy_update(&run->energy);
    if (run->order.kind == RUN__KIND__SWEEPING && monotonic_ns() > run->look_for_work_ns) {
        run->look_for_work_ns = UINT64_MAX;
        look_for_work(run->job, target);
    }
    if (run->job->runs == 1 && !run->hinted && elapsed_ns > HINTS_AFTER_NS) {
        run->hinted = true;
        hint_at_server(run->job, target, elapsed_ns);
        hint_at_lost_progress(run->job, target);
    }
    if (run->order.kind == RUN__KIND__SWEEPING && run->job->is_alone &&
        elapsed_ns > run->assess_after_ns && !assess_midway(run, elapsed_ns))
        return false;
    return !run->job->stopped;
}

static void measure(struct execution *run)
{
    const struct settings *settings = run->job->rig->settings;
    struct measurement *measurement = &run->measurement;
    /* A whole run is the unit of work, so none of it can be skipped. */
    if (settings->delay_ns && (run->order.kind == RUN__KIND__SWEEPING || run->order.round == 0)) {
        if (!waiter_sleep(&measurement->waiter, settings->delay_ns)) {
            if (waiter_outcome(&measurement->waiter).ended)
                stop_within_delay(run->job);
            return;
        }
        sampler_begin(measurement->sampler, run->order.condition);
    }
    if (settings->duration_ns || run->order.limit_ns)
        measurement->waiter.deadline_ns =
            monotonic_ns() + settings->duration_ns + run->order.limit_ns;
    if (ends_by_budget(settings))
        measurement->waiter.deadline_ns = monotonic_ns() + settings->budget_ns;

    wake_promptly(true);
    GError *error = NULL;
    run->look_for_work_ns = monotonic_ns() + WORK_PATIENCE_NS;
    run->assess_after_ns = settings->delay_ns + FIRST_ASSESSMENT_NS;
    if (run->order.kind != RUN__KIND__SWEEPING)
        run->out_of_reach_ns = hold_condition(measurement, run->order.condition);
    else if (!sweep_conditions(measurement, &run->job->schedule, &error))
        job_fail(run->job, error, EXIT_OWN_ERROR);
    wake_promptly(false);
    if (run->order.kind == RUN__KIND__WHOLE)
        put_whole_run(run);
}

static void measure_and_probe(struct execution *run)
{
    const Rig *rig = run->job->rig;
    Sensor *sensor = run->job->sensor;
    struct way_in way = rig_way_in(rig);
    way.cautious_since_ns = rig->settings->probe == PROBE_AUTO ? run->began_ns : 0;
    way.entered = sampler_count_anew;
    way.context = run->measurement.sampler;
    way.sites = run->job->sites;
    if (sensor)
        rig_start_sensor(rig, sensor, way, largest_size(&rig->sizes));
    measure(run);
    if (sensor)
        rig_stop_sensor(rig, sensor);
}

/* A launched target that is no longer measured is left to finish, unless its time is up. */
static void see_out(struct execution *run)
{
    const struct settings *settings = run->job->rig->settings;
    struct waiter *waiter = &run->measurement.waiter;
    if (!is_sampled(run->order.kind)) {
        if (settings->duration_ns)
            waiter->deadline_ns = run->began_ns + settings->delay_ns + settings->duration_ns;
        waiter_until_ended(waiter, waiter->deadline_ns);
    }
    run->timed_out = !waiter_outcome(waiter).ended && monotonic_ns() >= waiter->deadline_ns;
    if (!waiter->target->launched || waiter->client || waiter->target->outcome.ended)
        return;
    if (run->timed_out && !settings->detach) {
        waiter_end_tree(waiter, SIGTERM);
        return;
    }
    run->timed_out = false;
    target_unpin(waiter->target);
    job_say(run->job, "measuring has stopped; the command is left to finish");
    waiter_until_ended(waiter, UINT64_MAX);
}

static void account_for_leftovers(struct execution *run)
{
    const struct waiter *waiter = &run->measurement.waiter;
    Tree *tree = waiter->target->tree;
    if (!waiter->target->launched || waiter->client || waiter_until_empty(waiter))
        return;
    if (run->job->rig->signals.interrupted) {
        waiter_end_tree(waiter, SIGTERM);
        return;
    }
    run->behaviour.left_processes = true;
    recording_find(run->job->recording, FINDING(LEFT_RUNNING, tree_member(tree, 0)->pid));
}

static void conclude(struct execution *run)
{
    Job *job = run->job;
    const Target *target = run->measurement.waiter.target;
    int interrupt = job->rig->signals.interrupted, status = run->behaviour.status;
    if (interrupt) {
        job_stop(job, END__CAUSE__INTERRUPTED,
                 target->launched && !job->service ? status : 128 + interrupt);
    } else if (job->service && target->outcome.ended) {
        recording_find(job->recording, FINDING(SERVICE_ENDED, run->name));
        job_stop(job, END__CAUSE__FAILED, status > 0 ? status : EXIT_OWN_ERROR);
    } else if (run->timed_out && run->order.limit_ns) {
        recording_find(job->recording, FINDING(REPEAT_HUNG, run->name));
        job_stop(job, END__CAUSE__FINISHED, 0);
    } else if (run->timed_out && !job->stopped) {
        job->cause = END__CAUSE__DURATION;
    } else if (status > 0 && !job->rig->settings->ignore_failure) {
        g_autofree char *how =
            target->outcome.signal
                ? g_strdup_printf("was ended by signal %d (%s)", target->outcome.signal,
                                  g_strsignal(target->outcome.signal))
                : g_strdup_printf("failed with status %d", status);
        recording_find(job->recording,
                       FINDING(TARGET_FAILED, job->service ? "client" : "target", how, run->name));
        job_stop(job, END__CAUSE__FAILED, status);
    }
}

/* A pattern that fails on the first run would waste all the others. */
static void try_figure_pattern(const struct execution *run)
{
    Job *job = run->job;
    GError *error = NULL;
    if (!job->figure_pattern || job->stopped || run->order.kind != RUN__KIND__SWEEPING ||
        read_run_figure(job, run->name, NULL))
        return;
    const Notice *notice = job->recording->notices->pdata[job->recording->notices->len - 1];
    fail(&error, "%s %s", notice->text, notice->advice);
    job_fail(job, error, EXIT_OWN_ERROR);
}

static void observe(struct execution *run)
{
    Job *job = run->job;
    Target *target = run->measurement.waiter.target;
    HostState before = host_now(job->rig);
    run->energy = energy_start("");
    uint64_t earlier_cpu_ns = target->tree->usage.cpu_ns, file_bytes = memory_file_bytes();
    Run record = RUN__INIT;

    if (run->measurement.sampler)
        sampler_begin(run->measurement.sampler, run->order.condition);
    FIELD_SET(&record, wall_clock_ns, clock_ns(CLOCK_REALTIME));
    FIELD_SET(&record, monotonic_ns, run->began_ns = monotonic_ns());
    if (job->service)
        side_command_resume(run->measurement.waiter.client);
    else if (!release_command(job, target))
        return;
    if (run->measurement.sampler)
        measure_and_probe(run);
    pressures_park(&job->rig->pressures);
    see_out(run);

    struct behaviour *behaviour = &run->behaviour;
    FIELD_SET(&record, elapsed_ns, behaviour->elapsed_ns = monotonic_ns() - run->began_ns);
    FIELD_SET(&record, cpu_ns, behaviour->cpu_ns = target->tree->usage.cpu_ns - earlier_cpu_ns);
    energy_update(&run->energy);
    HostState after = host_now(job->rig);
    behaviour->status = run->timed_out ? 0 : waiter_outcome(&run->measurement.waiter).status;
    behaviour->output_bytes =
        target->tree->usage.has_io ? target->tree->usage.counts[IO_WRITTEN_BYTES] : UINT64_MAX;
    behaviour->read_pipe = job_read_pipe(job);
    behaviour->written_bytes =
        target->outcome.disk_bytes + MAX(memory_file_bytes(), file_bytes) - file_bytes;
    if (run->measurement.sampler)
        sampler_finish(run->measurement.sampler);
    account_for_leftovers(run);
    pass_output_on(job);
    conclude(run);
    try_figure_pattern(run);

    FIELD_SET(&record, number, job->runs);
    FIELD_SET(&record, kind,
              run->order.condition.kind == PRESSURE_CACHE ? run->order.kind
                                                          : RUN__KIND__WHOLE_OTHER);
    FIELD_SET(&record, peak_rss_bytes, target->outcome.peak_rss_bytes);
    Condition condition;
    if (record.kind == RUN__KIND__WHOLE_OTHER)
        record.condition = condition_message(run->order.condition, &condition);
    if (record.kind == RUN__KIND__WHOLE)
        FIELD_SET(&record, requested_bytes, run->order.condition.level);
    if (behaviour->status >= 0 && !run->timed_out)
        FIELD_SET(&record, status, behaviour->status);
    if (run->energy.packages)
        FIELD_SET(&record, energy_uj, run->energy.total_uj);
    record.before = &before;
    record.after = &after;
    recording_note(job->recording)->finished_run = &record;
    recording_put(job->recording);
}

static char *name_run(const Job *job, struct run_order order)
{
    if (order.condition.kind == PRESSURE_CLOCK_TEST)
        return g_strdup_printf("run %u (the clock test)", job->runs);
    if (is_quiet_baseline(order.condition))
        return g_strdup_printf("run %u (the quiet baseline)", job->runs);
    if (order.condition.kind != PRESSURE_CACHE)
        return g_strdup_printf("run %u (beside %s)", job->runs,
                               order.condition.kind == PRESSURE_BANDWIDTH ? "the bandits"
                                                                          : "a neighbour");
    if (order.kind == RUN__KIND__WHOLE)
        return g_strdup_printf("run %u (%s taken)", job->runs,
                               text_bytes((double)order.condition.level).text);
    return g_strdup_printf("run %u (%s)", job->runs,
                           order.kind == RUN__KIND__SWEEPING ? "sweeping the sizes"
                           : order.kind == RUN__KIND__WARMUP ? "a warm-up"
                                                             : "a control");
}

/* A run that begins with the pirates elsewhere would only have to be made again. */
static void get_ready(const struct pressures *pressures, struct condition condition)
{
    pressures_apply(pressures, cache_taken(0));
    if (!pressures_inspect(pressures))
        pressures_regroup(pressures, REGROUP_BEFORE_RUN_NS);
    pressures_apply(pressures, condition);
    pressures_inspect(pressures); /* its answer waits for any new pages */
}

static Sampler *open_sampler(Job *job, Target *target, uint32_t round, GError **error)
{
    const Rig *rig = job->rig;
    const struct work_request *work = &rig->settings->work;
    struct sampler_sources sources = {.target = target,
                                      .cpus = &rig->placement.target,
                                      .plan = &rig->plan,
                                      .instructions_per_sample = rig->sampling.instructions,
                                      .pressures = &rig->pressures,
                                      .relay = &job->relay,
                                      .symbols = job->symbols,
                                      .functions = job->functions,
                                      .sensor = job->sensor,
                                      .sites = job->sites,
                                      .counted_function =
                                          work->kind == WORK_FUNCTION ? work->name : NULL,
                                      .recording = job->recording,
                                      .run = job->runs,
                                      .round = round};
    return sampler_open(&sources, error);
}

struct behaviour run_once(Job *job, struct run_order order)
{
    Rig *rig = job->rig;
    bool sampled = is_sampled(order.kind);
    job->runs++;
    g_autofree char *name = name_run(job, order);
    g_autofree char *when = g_strconcat("before ", name, NULL);
    struct execution run = {job, order, name};
    run.measurement = (struct measurement){.pressures = &rig->pressures,
                                           .recording = job->recording,
                                           .goes_on = goes_on,
                                           .context = &run};
    if (!run_hook(job, "--prepare", job->settings->prepare, when))
        return run.behaviour;
    if (sampled && order.kind != RUN__KIND__SWEEPING)
        get_ready(&rig->pressures, order.condition);
    if (signals_interrupted(&rig->signals)) {
        job_stop(job, END__CAUSE__INTERRUPTED, 128 + rig->signals.interrupted);
        return run.behaviour;
    }

    GError *error = NULL;
    bool serves = rig->settings->client;
    if (serves && !service_get(job))
        return run.behaviour;
    g_autoptr(Target) own = serves      ? NULL
                            : job->argv ? launch_command(job, sampled, &error)
                                        : attach_to_process(job, &error);
    g_autoptr(SideCommand) client = serves ? launch_client(job, sampled, &error) : NULL;
    Target *target = serves ? job->service : own;
    run.measurement.waiter = job_waiter(job, target);
    run.measurement.waiter.client = client;
    if (target && !error && sampled)
        run.measurement.sampler = open_sampler(job, target, run.order.round, &error);
    if (!target || error)
        job_fail(job, error, EXIT_OWN_ERROR);
    else
        observe(&run);
    sampler_close(run.measurement.sampler);
    pressures_park(&rig->pressures);
    if (job->recording->write_error)
        job_stop(job, END__CAUSE__FAILED, EXIT_OWN_ERROR);
    return run.behaviour;
}
