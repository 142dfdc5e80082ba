#include "pirate/sample/sampler.h"

#include "pirate/sample/progress_relay.h"

#include <errno.h>
#include <string.h>

struct reading {
    uint64_t monotonic_ns, wall_clock_ns, calls;
    struct usage usage;
    struct counter_reading counters;
    struct progress_counts progress;
    struct pirate_reading {
        struct pirate_effort effort;
        struct counter_reading counters;
    } * pirates;
};

struct evidence {
    unsigned probes, hits, checks, apart, same_core;
    uint64_t walked_bytes;
};

struct sampler {
    Job *job;
    Target *target;
    Counters *counters;
    Calls *calls;
    Profiler *profiler;
    struct reading before, after;
    struct evidence evidence;
    uint64_t start_cpu_ns;
};

static bool open_on_threads(Sampler *sampler, const GArray *threads, GError **error)
{
    const Rig *rig = sampler->job->rig;
    struct counting counting = {.inherit = true,
                                .from_exec = sampler->target->launched,
                                .signal_every = rig->sampling.instructions};
    sampler->counters =
        counters_open(&rig->plan.target, (pid_t *)threads->data, threads->len, counting);
    if (!sampler->counters) {
        g_autofree char *why = explain_perf_error(errno);
        return fail(error, "cannot count the target: %s; --counters=clock needs no perf events",
                    why);
    }
    return !sampler->job->functions ||
           (sampler->profiler =
                profiler_open((pid_t *)threads->data, threads->len, &rig->placement.target,
                              rig->plan.counts_kernel, error));
}

/* A thread born while we open may or may not inherit, so we open again until none was. */
static bool open_on_tree(Sampler *sampler, GError **error)
{
    enum { TRIES = 20 };
    Tree *tree = sampler->target->tree;
    for (int try = 1;; try++) {
        g_autoptr(GArray) threads = g_array_copy(tree->threads);
        if (!open_on_threads(sampler, threads, error))
            return false;
        tree_scan(tree, true);
        if (try == TRIES ||
            (threads->len == tree->threads->len &&
             !memcmp(threads->data, tree->threads->data, threads->len * sizeof(pid_t))))
            return true;
        g_clear_pointer(&sampler->counters, counters_close);
        g_clear_pointer(&sampler->profiler, profiler_close);
    }
}

Sampler *sampler_open(Job *job, Target *target, GError **error)
{
    const struct work_request *work = &job->rig->settings->work;
    Sampler *sampler = g_new0(Sampler, 1);
    sampler->job = job;
    sampler->target = target;
    sampler->start_cpu_ns = target->tree->usage.cpu_ns;
    sampler->before.pirates = g_new0(struct pirate_reading, crew_size(job->rig->crew));
    sampler->after.pirates = g_new0(struct pirate_reading, crew_size(job->rig->crew));
    if (work->kind == WORK_FUNCTION)
        sampler->calls = calls_new(work->name, job->symbols);
    if (open_on_tree(sampler, error))
        return sampler;
    sampler_close(sampler);
    return NULL;
}

void sampler_close(Sampler *sampler)
{
    if (!sampler)
        return;
    counters_close(sampler->counters);
    profiler_close(sampler->profiler);
    calls_free(sampler->calls);
    g_free(sampler->before.pirates);
    g_free(sampler->after.pirates);
    g_free(sampler);
}

void sampler_follow(Sampler *sampler)
{
    GError *error = NULL;
    if (sampler->calls && !calls_follow(sampler->calls, sampler->target->tree, &error))
        job_fail(sampler->job, error, EXIT_OWN_ERROR);
}

void sampler_rotate(Sampler *sampler)
{
    const Rig *rig = sampler->job->rig;
    counters_rotate(sampler->counters);
    for (size_t i = 0; i < crew_size(rig->crew); i++)
        counters_rotate(rig->pirate_counters[i]);
}

static void take_reading(Sampler *sampler, struct reading *reading)
{
    const Rig *rig = sampler->job->rig;
    target_update(sampler->target);
    reading->usage = sampler->target->tree->usage;
    counters_read(sampler->counters, reading->usage.cpu_ns, &reading->counters);
    reading->monotonic_ns = monotonic_ns();
    reading->wall_clock_ns = clock_ns(CLOCK_REALTIME);
    progress_read(sampler->job->progress, reading->monotonic_ns, &reading->progress);
    reading->calls = sampler->calls ? calls_read(sampler->calls) : 0;
    for (size_t i = 0; i < crew_size(rig->crew); i++) {
        struct pirate_reading *pirate = &reading->pirates[i];
        pirate->effort = crew_effort(rig->crew, i);
        counters_read(rig->pirate_counters[i], pirate->effort.cpu_ns, &pirate->counters);
    }
}

void sampler_begin(Sampler *sampler)
{
    sampler->evidence = (struct evidence){0};
    if (sampler->profiler)
        function_samples_skip(sampler->job->functions, sampler->profiler);
    take_reading(sampler, &sampler->before);
}

void sampler_end(Sampler *sampler)
{
    take_reading(sampler, &sampler->after);
    if (sampler->profiler)
        function_samples_collect(sampler->job->functions, sampler->profiler);
}

void sampler_add_inspection(Sampler *sampler, const struct inspection *inspection)
{
    struct evidence *evidence = &sampler->evidence;
    evidence->checks += inspection->checked;
    evidence->apart += inspection->apart;
    evidence->same_core += inspection->same_core;
    evidence->probes += inspection->probes;
    evidence->hits += inspection->hits;
    evidence->walked_bytes = inspection->walked_bytes;
}

static void fill_cost(const Sampler *sampler, PerfCtrDump *frame)
{
    const struct usage *before = &sampler->before.usage, *after = &sampler->after.usage;
    counters_subtract(&sampler->before.counters, &sampler->after.counters, frame->t_sample);
    FIELD_SET(frame, monotonic_ns, sampler->before.monotonic_ns);
    FIELD_SET(frame, wall_clock_ns, sampler->before.wall_clock_ns);
    FIELD_SET(frame, elapsed_ns, sampler->after.monotonic_ns - sampler->before.monotonic_ns);
    FIELD_SET(frame, cpu_ns, after->cpu_ns - before->cpu_ns);
    FIELD_SET(frame, kernel_ns, after->kernel_ns - before->kernel_ns);
    FIELD_SET(frame, rss_bytes, MAX(before->rss_bytes, after->rss_bytes));
    if (!frame->t_sample->has_enabled_ns)
        return;
    /* Perf's time on the CPU is always exact, but includes what the host took. The CPU clocks
     * leave that out, and are exact unless a child ended or a thread is running elsewhere. */
    bool exact = frame->kind == PERF_CTR_DUMP__KIND__WHOLE_RUN ||
                 (after->rough_steps == before->rough_steps &&
                  CPU_COUNT(&sampler->job->rig->placement.target) == 1);
    if (exact)
        FIELD_SET(frame, target_lost_ns, excess(frame->t_sample->enabled_ns, frame->cpu_ns));
    else
        frame->cpu_ns = frame->t_sample->enabled_ns;
}

static void fill_work(Sampler *sampler, PerfCtrDump *frame)
{
    struct progress_counts *progress = &sampler->after.progress;
    progress_subtract(sampler->job->progress, &sampler->before.progress, progress);
    frame->progress = progress->point;
    frame->n_progress = progress->points;
    frame->region_ns = progress->region_ns;
    frame->region_ends = progress->region_ends;
    frame->n_region_ns = frame->n_region_ends = progress->regions;
    const struct usage *before = &sampler->before.usage, *after = &sampler->after.usage;
    if (after->has_io) {
        FIELD_SET(frame, read_bytes, after->io[IO_READ_BYTES] - before->io[IO_READ_BYTES]);
        FIELD_SET(frame, written_bytes, after->io[IO_WRITTEN_BYTES] - before->io[IO_WRITTEN_BYTES]);
        FIELD_SET(frame, io_calls,
                  after->io[IO_READS] + after->io[IO_WRITES] - before->io[IO_READS] -
                      before->io[IO_WRITES]);
    }
    if (sampler->calls && calls_found(sampler->calls))
        FIELD_SET(frame, calls, sampler->after.calls - sampler->before.calls);
    if (sampler->profiler)
        function_samples_attach(sampler->job->functions, frame);
}

static void fill_evidence(Sampler *sampler, PerfCtrDump *frame)
{
    const struct evidence *evidence = &sampler->evidence;
    if (evidence->probes) {
        FIELD_SET(frame, held_probes, evidence->probes);
        FIELD_SET(frame, held_hits, evidence->hits);
        FIELD_SET(frame, walked_bytes, evidence->walked_bytes);
    }
    if (evidence->checks) {
        FIELD_SET(frame, cache_checks, evidence->checks);
        FIELD_SET(frame, cache_apart, evidence->apart);
        FIELD_SET(frame, same_core, evidence->same_core);
    }
    FIELD_SET(frame, strayed, sampler->target->strayed);
    sampler->target->strayed = false;
    for (size_t i = 0; i < frame->n_p_sample; i++) {
        const struct pirate_reading *before = &sampler->before.pirates[i];
        const struct pirate_reading *after = &sampler->after.pirates[i];
        counters_subtract(&before->counters, &after->counters, frame->p_sample[i]);
        /* A stall shows only once it is over, which the inspection has waited for. */
        uint64_t stalled_ns =
            crew_effort(sampler->job->rig->crew, i).stalled_ns - before->effort.stalled_ns;
        uint64_t absent_ns =
            excess(frame->elapsed_ns, after->effort.cpu_ns - before->effort.cpu_ns);
        FIELD_SET(frame, pirate_lost_ns, MAX(frame->pirate_lost_ns, MAX(stalled_ns, absent_ns)));
        FIELD_SET(frame, pirate_lines,
                  frame->pirate_lines + after->effort.lines - before->effort.lines);
    }
}

PerfCtrDump *sampler_frame(Sampler *sampler, PerfCtrDump__Kind kind, uint32_t requested_bytes)
{
    pass_on_names_and_marks(sampler->job, &sampler->after.progress);
    PerfCtrDump *frame = recording_frame(sampler->job->recording, kind, requested_bytes);
    FIELD_SET(frame, run, sampler->job->runs);
    fill_cost(sampler, frame);
    fill_work(sampler, frame);
    fill_evidence(sampler, frame);
    return frame;
}

void sampler_finish(Sampler *sampler)
{
    progress_read(sampler->job->progress, monotonic_ns(), &sampler->after.progress);
    pass_on_names_and_marks(sampler->job, &sampler->after.progress);
    report_progress_troubles(sampler->job, sampler->target->outcome.status == 0);
    if (sampler->calls)
        report_call_troubles(sampler->job, sampler->calls,
                             (double)sampler->target->tree->usage.cpu_ns -
                                 (double)sampler->start_cpu_ns);
}
