#include "analysis/requests/join.h"

#include "analysis/requests/holes.h"
#include "analysis/requests/logs.h"
#include "analysis/samples/evidence.h"
#include "base/error.h"
#include "base/statistics.h"
#include "base/text.h"

#include <math.h>

/* A request belongs to the sample in which it began, however long it took. The first part of a
 * visit is left out, where the queue that the sampler's own pause made drains; and the last part,
 * so that nearly all are answered before the sampler comes back. */
static const double LEAD_SHARE = 0.1, GUARD_SHARE = 0.25;

struct window {
    int64_t start_ns, end_ns;
    uint32_t sweep;                 /* among those of its series */
    int16_t row;                    /* -1 where it says nothing of response time */
    bool whole_run, busy, received; /* the last is of bytes from its clients */
};

struct join {
    const PerfHeader *header;
    struct counter_roles roles;
    bool monotonic;
    Joined *joined;
    GArray *windows;
    GArray *client_starts;
    struct activity *activity; /* for each window */
    uint64_t sweep_keys[2];
    uint32_t sweeps[2]; /* of visits, and of whole runs */
    size_t latest;
    uint64_t within;
};

/* A stall of the target is part of its tail, and an idle server is a fast one. */
static bool tells_response_time(const struct join *join, const PerfCtrDump *frame)
{
    enum finding_kind fault = sample_fault(join->header, &join->roles, frame);
    bool past_start_up = frame->kind == PERF_CTR_DUMP__KIND__WHOLE_RUN ||
                         (frame->kind == PERF_CTR_DUMP__KIND__VISIT && frame->sweep > 0);
    return past_start_up && !is_clock_test(frame) && spared_share(frame) < LEAD_SHARE &&
           (fault == FINDING_NONE || fault == FINDING_TARGET_STALLED || fault == FINDING_IDLE ||
            fault == FINDING_UNSCHEDULED);
}

static bool add_window(const PerfCtrDump *frame, void *context, G_GNUC_UNUSED GError **error)
{
    const uint64_t LATEST_NS = INT64_MAX / 4;
    struct join *join = context;
    if (frame->finished_run && join->header->t_setup->has_client && !join->monotonic) {
        int64_t began_ns = (int64_t)MIN(frame->finished_run->wall_clock_ns, 2 * LATEST_NS);
        g_array_append_val(join->client_starts, began_ns);
    }
    if (!frame_is_measurement(frame))
        return true;
    bool whole = frame->kind == PERF_CTR_DUMP__KIND__WHOLE_RUN;
    uint64_t start_ns =
        MIN(join->monotonic ? frame->monotonic_ns : frame->wall_clock_ns, 2 * LATEST_NS);
    struct window window = {(int64_t)start_ns,
                            (int64_t)(start_ns + MIN(frame->elapsed_ns, LATEST_NS)),
                            .row = -1,
                            .whole_run = whole,
                            .busy = (double)frame->cpu_ns > IDLE_SHARE * (double)frame->elapsed_ns,
                            .received = frame->socket_bytes > 0};
    if (tells_response_time(join, frame)) {
        join->sweeps[whole] += join->sweep_keys[whole] != sweep_key(frame, frame->sweep);
        join->sweep_keys[whole] = sweep_key(frame, frame->sweep);
        window.sweep = join->sweeps[whole] - 1;
        window.row = (int16_t)joined_add_row(join->joined, frame_condition(frame), whole);
    }
    g_array_append_val(join->windows, window);
    return true;
}

/* NULL for a moment between samples. */
static const struct window *window_at(struct join *join, int64_t moment_ns)
{
    const struct window *windows = (struct window *)join->windows->data;
    size_t count = join->windows->len, low = join->latest;
    /* Logs are nearly in order, so most moments are where the one before was. */
    if (moment_ns < windows[low].start_ns ||
        (low + 1 < count && moment_ns >= windows[low + 1].start_ns)) {
        low = 0;
        for (size_t high = count; high - low > 1;)
            *(windows[(low + high) / 2].start_ns <= moment_ns ? &low : &high) = (low + high) / 2;
        join->latest = low;
    }
    return moment_ns >= windows[low].start_ns && moment_ns < windows[low].end_ns ? &windows[low]
                                                                                 : NULL;
}

/* A recording that saw the server's connections knows when it had clients. */
static struct activity *find_activity(const GArray *windows)
{
    const struct window *at = (struct window *)windows->data;
    struct activity *activity = g_new(struct activity, windows->len);
    size_t busy = 0, received = 0;
    for (size_t i = 0; i < windows->len; i++) {
        busy += at[i].busy;
        received += at[i].received;
    }
    for (size_t i = 0; i < windows->len; i++)
        activity[i] = (struct activity){
            at[i].start_ns, at[i].row >= 0 && (received > busy / 2 ? at[i].received : at[i].busy),
            .earliest_ns = at[i].start_ns};
    return activity;
}

/* In the window that was last looked up. A moment far past the last one tells nothing of it. */
static void note_activity(struct join *join, int64_t moment_ns, int64_t start_ns)
{
    const struct window *window = &g_array_index(join->windows, struct window, join->latest);
    struct activity *activity = &join->activity[join->latest];
    if (moment_ns < window->start_ns ||
        moment_ns - window->end_ns > window->end_ns - window->start_ns)
        return;
    activity->logged = true;
    activity->earliest_ns = MIN(activity->earliest_ns, start_ns);
}

static void add_request(const struct request *request, void *context)
{
    struct join *join = context;
    int64_t end_ns = request->start_ns + (int64_t)request->duration_ns;
    if (window_at(join, end_ns) && !request->failed)
        g_array_index(join->joined->ended, uint32_t, join->latest)++;
    note_activity(join, end_ns, request->start_ns);
    const struct window *window = window_at(join, request->start_ns);
    note_activity(join, request->start_ns, request->start_ns);
    join->within += window != NULL;
    if (!window || window->row < 0)
        return;
    double place = (double)(request->start_ns - window->start_ns) /
                   (double)(window->end_ns - window->start_ns);
    if (!window->whole_run && (place < LEAD_SHARE || place > 1 - GUARD_SHARE))
        return;
    size_t sweeps = join->sweeps[window->whole_run];
    struct request_cell *cell = joined_cell(join->joined, window->row,
                                            window->sweep * MIN(sweeps, REQUEST_BLOCKS) / sweeps);
    size_t step = duration_step(request->failed ? INFINITY : request->duration_ns);
    bool late = place > (LEAD_SHARE + 1 - GUARD_SHARE) / 2;
    cell->at[step]++;
    cell->overran += end_ns > window->end_ns && !window->whole_run && !request->failed;
    cell->halves[late].count++;
    cell->halves[late].steps += step;
}

static char *moment_text(const struct join *join, int64_t ns)
{
    return join->monotonic ? g_strdup_printf("%.0f s", (double)ns / 1e9)
                           : text_moment((uint64_t)MAX(ns, 1));
}

static bool check_overlap(const struct join *join, const struct log_summary *summary,
                          GError **error)
{
    const struct window *windows = (struct window *)join->windows->data;
    size_t count = join->windows->len;
    double mean_ns = 0;
    for (size_t i = 0; i < count; i++)
        mean_ns += (double)(windows[i].end_ns - windows[i].start_ns) / (double)count;
    if (summary->requests == 0)
        return fail(error, "the log has no requests; check that it was written, and flushed");
    if (summary->moment_step_ns > LEAD_SHARE * mean_ns)
        return fail(error,
                    "the log's times are in steps of %s, too coarse for samples of %s; log finer "
                    "ones ($msec for nginx, start=%%{usec}t for Apache, "
                    "K6_CSV_TIME_FORMAT=unix_micro for k6), or record with "
                    "--sample-period=%.0fms",
                    text_duration(summary->moment_step_ns).text, text_duration(mean_ns).text,
                    summary->moment_step_ns / LEAD_SHARE / 1e6);
    g_autofree char *first = moment_text(join, summary->first_ns),
                    *last = moment_text(join, summary->last_ns),
                    *began = moment_text(join, windows[0].start_ns),
                    *ended = moment_text(join, windows[count - 1].end_ns);
    return join->within > 0 ||
           fail(
               error,
               "the log misses the recording: its requests are from %s to %s, and the samples from "
               "%s to %s; name the log of that run, or correct its zone with --request-clock",
               first, last, began, ended);
}

/* If the command did something else first, every request is put too early, and the server is seen
 * to go on after the last. */
static bool check_client_start(const struct join *join, const struct log_summary *summary,
                               GError **error)
{
    enum { MOST_LATE_SAMPLES = 1 };
    int64_t next_run_ns = INT64_MAX;
    size_t late = 0;
    for (size_t i = join->client_starts->len; i-- > 0;)
        if (g_array_index(join->client_starts, int64_t, i) > summary->last_ns)
            next_run_ns = g_array_index(join->client_starts, int64_t, i);
    for (size_t i = 0; i < join->windows->len; i++) {
        const struct activity *sample = &join->activity[i];
        late += sample->serving && !sample->logged && sample->start_ns > summary->last_ns &&
                sample->start_ns < next_run_ns;
    }
    return !summary->from_client_start || late <= MOST_LATE_SAMPLES ||
           fail(error, "the server was still at work after hey's last request, so its times cannot "
                       "be placed; have --client start hey at once, and send under a million "
                       "requests, which is all that it logs");
}

static double reference_ns(const struct log_options *options, const PerfHeader *header)
{
    return (double)(logs_are_monotonic(options) ? header->monotonic_ns : header->wall_clock_ns);
}

static bool join_logs(Reader *reader, const struct log_options *options, Joined *joined,
                      GError **error)
{
    const PerfHeader *header = reader_header(reader);
    g_autoptr(GArray) windows = g_array_new(false, false, sizeof(struct window));
    g_autoptr(GArray) client_starts = g_array_new(false, false, sizeof(int64_t));
    struct join join = {header,  counter_roles(header), logs_are_monotonic(options), joined,
                        windows, client_starts};
    struct log_reading reading = {
        options, reference_ns(options, header), 0, add_request, &join, client_starts};
    struct log_summary summary;
    if (!reader_each(reader, add_window, &join, error))
        return false;
    if (windows->len == 0 || header_is_original(header))
        return fail(error, "%s has no samples with times to join requests to; record it again",
                    reader_name(reader));
    g_array_set_size(joined->ended, windows->len);
    g_autofree struct activity *activity = find_activity(windows);
    join.activity = activity;
    if (!read_logs(&reading, &summary, error))
        return false;
    joined->logged = summary.requests;
    joined->malformed = summary.malformed;
    joined->missed_share = share_in_holes(activity, windows->len, join.within);
    joined->tells_outcomes = summary.tells_outcomes;
    joined->omits_failures = summary.omits_failures;
    joined->by_event_loop = summary.by_event_loop;
    joined->step_ns = summary.duration_step_ns;
    return check_overlap(&join, &summary, error) && check_client_start(&join, &summary, error);
}

static bool load_part(const PerfCtrDump *frame, void *joined, G_GNUC_UNUSED GError **error)
{
    if (frame->requests)
        joined_load(joined, frame->requests);
    return true;
}

Joined *find_requests(Reader *reader, const struct log_options *options, GError **error)
{
    bool from_logs = options && options->count > 0;
    if (!from_logs && !reader_header(reader)->t_setup->logs_requests)
        return NULL;
    g_autoptr(Joined) joined = joined_new();
    bool well = from_logs ? join_logs(reader, options, joined, error)
                          : reader_each(reader, load_part, joined, error);
    /* The count is stored last, so without it the rest may be cut short. */
    return well && joined->logged ? g_steal_pointer(&joined) : NULL;
}

struct recent {
    int64_t since_ns;
    GArray *durations;
};

static void note_recent(const struct request *request, void *context)
{
    struct recent *recent = context;
    if (request->start_ns > recent->since_ns && !request->failed)
        g_array_append_val(recent->durations, request->duration_ns);
}

double recent_p99_ns(const struct log_options *options, const PerfHeader *header)
{
    enum { TAIL_BYTES = 64 << 10, FEWEST = 10 };
    g_autoptr(GArray) durations = g_array_new(false, false, sizeof(double));
    struct recent recent = {(int64_t)reference_ns(options, header), durations};
    struct log_reading reading = {options, reference_ns(options, header), TAIL_BYTES, note_recent,
                                  &recent};
    struct log_summary summary;
    read_logs(&reading, &summary, NULL);
    return durations->len < FEWEST ? NAN
                                   : quantile((double *)durations->data, durations->len, 0.99);
}
