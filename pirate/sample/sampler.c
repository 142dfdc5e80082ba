#include "pirate/sample/sampler.h"

#include "analysis/samples/tally.h"
#include "base/statistics.h"
#include "pirate/machine/core_speed.h"
#include "target/process/sockets.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

struct reading {
    uint64_t monotonic_ns, wall_clock_ns, calls;
    double socket_bytes;
    struct usage usage;
    struct counter_reading counters;
    struct progress_counts progress;
};

struct sampler {
    struct sampler_sources from;
    Counters *counters;
    pthread_mutex_t counters_lock;
    Calls *calls;
    Sockets *sockets;
    Profiler *profiler;
    struct reading before, after;
    GArray *named_ranges;
    struct moments core_ticks;
    uint64_t start_cpu_ns;
    bool sweep_ended;
};

static bool open_on_threads(Sampler *sampler, const GArray *threads, GError **error)
{
    struct counting counting = {.inherit = true,
                                .from_exec = sampler->from.target->gate >= 0,
                                .turn = sampler->from.round,
                                .signal_every = sampler->from.instructions_per_sample};
    sampler->counters =
        counters_open(&sampler->from.plan->target, (pid_t *)threads->data, threads->len, counting);
    if (!sampler->counters) {
        g_autofree char *why = explain_perf_error(errno);
        return fail(error, "cannot count the target: %s; --counters=clock needs no perf events",
                    why);
    }
    return !sampler->from.functions ||
           (sampler->profiler =
                profiler_open((pid_t *)threads->data, threads->len, sampler->from.cpus,
                              sampler->from.plan->counts_kernel, error));
}

/* A thread born while we open may or may not inherit, so we open again until none was. */
enum { OPENING_TRIES = 20 };

static bool still_has_threads(Tree *tree, const GArray *threads)
{
    tree_scan(tree, true);
    return threads->len == tree->threads->len &&
           !memcmp(threads->data, tree->threads->data, threads->len * sizeof(pid_t));
}

void sampler_count_anew(void *context, Tree *tree)
{
    Sampler *sampler = context;
    for (int try = 0; sampler->from.plan->target.groups > 0 && try < OPENING_TRIES; try++) {
        g_autoptr(GArray) threads = g_array_copy(tree->threads);
        pthread_mutex_lock(&sampler->counters_lock);
        counters_reopen(sampler->counters, (pid_t *)threads->data, threads->len);
        pthread_mutex_unlock(&sampler->counters_lock);
        if (still_has_threads(tree, threads))
            return;
    }
}

static bool open_on_tree(Sampler *sampler, GError **error)
{
    Tree *tree = sampler->from.target->tree;
    for (int try = 1;; try++) {
        g_autoptr(GArray) threads = g_array_copy(tree->threads);
        if (!open_on_threads(sampler, threads, error))
            return false;
        if (still_has_threads(tree, threads) || try == OPENING_TRIES)
            return true;
        g_clear_pointer(&sampler->counters, counters_close);
        g_clear_pointer(&sampler->profiler, profiler_close);
    }
}

Sampler *sampler_open(const struct sampler_sources *sources, GError **error)
{
    Sampler *sampler = g_new0(Sampler, 1);
    sampler->from = *sources;
    pthread_mutex_init(&sampler->counters_lock, NULL);
    sampler->named_ranges = g_array_new(false, false, sizeof(struct named_range));
    sampler->sockets = sockets_new();
    sampler->start_cpu_ns = sources->target->tree->usage.cpu_ns;
    if (sources->counted_function)
        sampler->calls = calls_new(sources->counted_function, sources->symbols);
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
    g_array_unref(sampler->named_ranges);
    calls_free(sampler->calls);
    sockets_free(sampler->sockets);
    pthread_mutex_destroy(&sampler->counters_lock);
    g_free(sampler);
}

bool sampler_follow(Sampler *sampler, GError **error)
{
    if (sampler->from.sensor)
        sensor_look_for_changes(sampler->from.sensor,
                                tally_may_go_by_changes(sampler->from.recording->tally));
    sockets_follow(sampler->sockets, sampler->from.target->tree);
    return !sampler->calls || calls_follow(sampler->calls, sampler->from.target->tree, error);
}

void sampler_rotate(Sampler *sampler)
{
    pthread_mutex_lock(&sampler->counters_lock);
    counters_rotate(sampler->counters);
    pthread_mutex_unlock(&sampler->counters_lock);
    sampler->sweep_ended = true;
    pressures_note(sampler->from.pressures, SWEEP_ENDS);
}

static void take_reading(Sampler *sampler, struct reading *reading)
{
    target_update(sampler->from.target);
    reading->usage = sampler->from.target->tree->usage;
    pthread_mutex_lock(&sampler->counters_lock);
    counters_read(sampler->counters, reading->usage.cpu_ns, &reading->counters);
    pthread_mutex_unlock(&sampler->counters_lock);
    reading->socket_bytes = sockets_received_bytes(sampler->sockets);
    reading->monotonic_ns = monotonic_ns();
    reading->wall_clock_ns = clock_ns(CLOCK_REALTIME);
    progress_read(sampler->from.relay->progress, reading->monotonic_ns, &reading->progress);
    reading->calls = sampler->calls ? calls_read(sampler->calls) : 0;
}

static void brief_sensor(const Sampler *sampler)
{
    if (!sampler->from.sensor)
        return;
    progress_named_ranges(sampler->from.relay->progress, sampler->named_ranges);
    sensor_brief(sampler->from.sensor, sampler->from.target->tree, sampler->named_ranges);
    sensor_lay_references(sampler->from.sensor);
}

void sampler_time_core(Sampler *sampler)
{
    moments_add(&sampler->core_ticks, (double)time_core());
}

void sampler_keep_up(Sampler *sampler)
{
    target_update(sampler->from.target);
    progress_read(sampler->from.relay->progress, monotonic_ns(), &sampler->after.progress);
    brief_sensor(sampler);
    if (sampler->profiler)
        function_samples_collect(sampler->from.functions, sampler->profiler);
}

void sampler_begin(Sampler *sampler, struct condition condition)
{
    if (sampler->profiler)
        function_samples_skip(sampler->from.functions, sampler->profiler);
    brief_sensor(sampler);
    if (sampler->from.sensor)
        sensor_open_window(sampler->from.sensor, is_baseline(condition));
    if (sampler->from.sites)
        sites_open_window(sampler->from.sites);
    sampler->core_ticks = (struct moments){0};
    sampler_time_core(sampler);
    take_reading(sampler, &sampler->before);
    pressures_note(sampler->from.pressures, WINDOW_OPENS);
}

void sampler_end(Sampler *sampler)
{
    take_reading(sampler, &sampler->after);
    pressures_note(sampler->from.pressures, WINDOW_CLOSES);
    if (sampler->from.sensor)
        sensor_close_window(sampler->from.sensor);
    if (sampler->from.sites)
        sites_close_window(sampler->from.sites);
    if (sampler->profiler)
        function_samples_collect(sampler->from.functions, sampler->profiler);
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
    FIELD_SET(frame, peak_bytes, sampler->from.target->outcome.peak_rss_bytes);
    if (!frame->t_sample->has_enabled_ns)
        return;
    /* Perf's time on the CPU is always exact, but includes what the host took. The CPU clocks
     * leave that out, and are exact unless a child ended or a thread is running elsewhere. */
    bool exact = frame->kind == PERF_CTR_DUMP__KIND__WHOLE_RUN ||
                 (after->rough_steps == before->rough_steps && CPU_COUNT(sampler->from.cpus) == 1);
    if (exact)
        FIELD_SET(frame, target_lost_ns, excess(frame->t_sample->enabled_ns, frame->cpu_ns));
    else
        frame->cpu_ns = frame->t_sample->enabled_ns;
}

static void fill_work(Sampler *sampler, PerfCtrDump *frame)
{
    struct progress_counts *progress = &sampler->after.progress;
    progress_subtract(sampler->from.relay->progress, &sampler->before.progress, progress);
    frame->progress = progress->point;
    frame->n_progress = progress->points;
    frame->region_ns = progress->region_ns;
    frame->region_ends = progress->region_ends;
    frame->n_region_ns = frame->n_region_ends = progress->regions;
    const struct usage *before = &sampler->before.usage, *after = &sampler->after.usage;
    if (after->has_io) {
        FIELD_SET(frame, read_bytes, after->counts[IO_READ_BYTES] - before->counts[IO_READ_BYTES]);
        FIELD_SET(frame, written_bytes,
                  after->counts[IO_WRITTEN_BYTES] - before->counts[IO_WRITTEN_BYTES]);
        FIELD_SET(frame, io_calls,
                  after->counts[IO_READS] + after->counts[IO_WRITES] - before->counts[IO_READS] -
                      before->counts[IO_WRITES]);
    }
    FIELD_SET(frame, page_faults, after->counts[PAGE_FAULTS] - before->counts[PAGE_FAULTS]);
    double socket_bytes = sampler->after.socket_bytes - sampler->before.socket_bytes;
    if (socket_bytes >= 0)
        FIELD_SET(frame, socket_bytes, (uint64_t)socket_bytes);
    if (sampler->calls && calls_found(sampler->calls))
        FIELD_SET(frame, calls, sampler->after.calls - sampler->before.calls);
    if (sampler->profiler)
        function_samples_attach(sampler->from.functions, frame);
}

static void relay_sensor_news(Sensor *sensor, Recording *recording)
{
    g_autoptr(GPtrArray) names = sensor_take_names(sensor);
    for (size_t i = 0; i < names->len; i++)
        recording_add_name(recording, names->pdata[i]);
    Finding *obstacle = sensor_obstacle(sensor);
    if (obstacle)
        recording_find(recording, obstacle);
}

PerfCtrDump *sampler_frame(Sampler *sampler, PerfCtrDump__Kind kind, struct condition condition)
{
    relay_names_and_marks(sampler->from.relay, &sampler->after.progress);
    if (sampler->from.sensor)
        relay_sensor_news(sampler->from.sensor, sampler->from.recording);
    SiteProbes *site_probes = sampler->from.sites ? sites_report(sampler->from.sites) : NULL;
    PerfCtrDump *frame = recording_frame(sampler->from.recording, kind, condition);
    frame->site_probes = site_probes;
    FIELD_SET(frame, run, sampler->from.run);
    fill_cost(sampler, frame);
    fill_work(sampler, frame);
    FIELD_SET(frame, core_ticks, (uint64_t)(100 * sampler->core_ticks.mean));
    FIELD_SET(frame, strayed, sampler->from.target->strayed);
    sampler->from.target->strayed = false;
    if (sampler->sweep_ended)
        FIELD_SET(frame, several_busy, tree_has_several_busy(sampler->from.target->tree));
    sampler->sweep_ended = false;
    frame->probes = sampler->from.sensor ? sensor_probes(sampler->from.sensor) : NULL;
    pressures_testify(sampler->from.pressures, frame);
    return frame;
}

void sampler_finish(Sampler *sampler)
{
    progress_read(sampler->from.relay->progress, monotonic_ns(), &sampler->after.progress);
    relay_names_and_marks(sampler->from.relay, &sampler->after.progress);
    relay_progress_troubles(sampler->from.relay, sampler->from.target->outcome.status == 0);
    if (sampler->calls)
        relay_call_troubles(sampler->from.recording, sampler->calls, sampler->from.counted_function,
                            (double)sampler->from.target->tree->usage.cpu_ns -
                                (double)sampler->start_cpu_ns);
}
