#include "analysis/requests/logs.h"

#include "analysis/requests/formats.h"
#include "analysis/requests/paths.h"
#include "analysis/requests/text/lines.h"
#include "base/error.h"

#include <inttypes.h>
#include <math.h>

/* A title, a server's start-up messages, or k6's list of its metrics, may come first. */
enum { MOST_LINES_BEFORE_FORMAT = 1000 };

struct log_file {
    const char *path;
    bool has_text;
    uint64_t requests, malformed, first_malformed;
    uint64_t fingerprint; /* of its first requests, so that it outlasts compression and growth */
};

static bool judge_file(const struct log_file *file, const struct entry_reader *found,
                       GError **error)
{
    enum { REQUESTS_PER_MALFORMED = 100 }; /* beyond one, which may be a last line cut short */
    if (!found)
        return !file->has_text ||
               fail(error,
                    "%s is no log of `pgbench -l` (without --aggregate-interval), no access log, "
                    "and no CSV or JSON Lines with a time and a duration; name those two with "
                    "--request-fields=TIME,DURATION, and unpack any compression but gzip",
                    file->path);
    const struct time_reader *times = &found->times;
    if (times->decimal_commas && times->dotted_durations && times->other_durations &&
        !times->sure_of_points)
        return fail(error,
                    "%s has durations such as 1.234, where the point may mark thousands; save it "
                    "with plain numbers",
                    file->path);
    bool mostly_read = file->malformed <= 1 + file->requests / REQUESTS_PER_MALFORMED;
    if (*times->stray && (!mostly_read || !file->requests)) {
        explain_stray_time(times, error);
        g_prefix_error(error, "%s: ", file->path);
        return false;
    }
    return mostly_read ||
           fail(error,
                "%s: %" PRIu64 " lines cannot be read as a time, a duration and an outcome, the "
                "first at line %" PRIu64 "; check their quotes, write times as ISO 8601 or since "
                "1970, or choose other fields with --request-fields",
                file->path, file->malformed, file->first_malformed);
}

/* That of the last run to begin before the file was written. */
static int64_t client_start_ns(const struct log_reading *reading, const Lines *lines)
{
    int64_t start_ns = 0;
    for (size_t i = 0; reading->client_starts && i < reading->client_starts->len; i++)
        if (g_array_index(reading->client_starts, int64_t, i) < lines_written_ns(lines))
            start_ns = g_array_index(reading->client_starts, int64_t, i);
    return start_ns;
}

static void count_request(struct log_file *file, const struct request *request,
                          struct log_summary *summary)
{
    enum { FINGERPRINTED = 1000 };
    const uint64_t MIXER = 0x9e3779b97f4a7c15;
    if (file->requests++ < FINGERPRINTED)
        file->fingerprint = ((file->fingerprint + (uint64_t)request->start_ns) * MIXER +
                             (uint64_t)request->duration_ns) *
                            MIXER;
    summary->first_ns = MIN(summary->first_ns, request->start_ns);
    summary->last_ns = MAX(summary->last_ns, request->start_ns);
}

static void sum_up(const struct log_file *file, const struct entry_reader *found,
                   struct log_summary *summary)
{
    summary->malformed += file->malformed;
    if (!file->requests)
        return;
    summary->requests += file->requests;
    /* Those turn out to have been requests that got no answer. */
    summary->malformed += found->statuses.of_http ? found->statuses.passed_zeros : 0;
    summary->moment_step_ns = fmax(summary->moment_step_ns, found->times.moment_step_ns);
    if (isfinite(found->times.duration_step_ns))
        summary->duration_step_ns = fmax(summary->duration_step_ns, found->times.duration_step_ns);
    summary->tells_outcomes |= found->tells_outcomes;
    summary->omits_failures |= found->chosen.tool == TOOL_HEY;
    summary->by_event_loop |=
        found->chosen.tool == TOOL_NGINX || found->chosen.tool == TOOL_HAPROXY;
    summary->from_client_start |= found->times.from_client_start;
}

static bool read_lines(Lines *lines, LogFormat *format, struct log_file *file,
                       const struct log_reading *reading, struct log_summary *summary,
                       GError **error)
{
    bool settled = false;
    for (char *line; !*error && (line = lines_next(lines, error));) {
        struct request request = {0};
        file->has_text |= *line != '\0';
        enum line_kind kind = read_log_line(format, line, &request, error);
        if (*error)
            g_prefix_error(error, "%s, line %" PRIu64 ": ", file->path, lines_number(lines));
        if (kind == LINE_MALFORMED && file->malformed++ == 0)
            file->first_malformed = lines_number(lines) - log_format_lost_lines(format);
        if (kind == LINE_REQUEST) {
            count_request(file, &request, summary);
            reading->visit(&request, reading->context);
        }
        if (settled)
            continue;
        settled = log_format_found(format);
        if (settled ? reading->tail_bytes && !lines_skip_to_tail(lines, reading->tail_bytes)
                    : lines_number(lines) > MOST_LINES_BEFORE_FORMAT)
            break;
    }
    if (!file->malformed)
        file->first_malformed = lines_number(lines) + 1 - log_format_lost_lines(format);
    file->malformed += log_format_lost_lines(format);
    return !*error;
}

static bool read_log(struct log_file *file, const struct log_reading *reading,
                     struct log_summary *summary, GError **error)
{
    g_autoptr(Lines) lines = lines_open(file->path, error);
    if (!lines)
        return false;
    g_autoptr(LogFormat) format = log_format_new((struct time_reader){
        reading->options, reading->reference_ns, client_start_ns(reading, lines),
        .moment_step_ns = INFINITY, .duration_step_ns = INFINITY});
    if (!read_lines(lines, format, file, reading, summary, error))
        return false;
    sum_up(file, log_format_found(format), summary);
    return judge_file(file, log_format_found(format), error);
}

static bool check_is_no_copy(const struct log_file *files, size_t index, GError **error)
{
    enum { FEWEST_TO_TELL = 10 };
    for (size_t i = 0; i < index && files[index].requests >= FEWEST_TO_TELL; i++)
        if (files[i].fingerprint == files[index].fingerprint)
            return fail(error,
                        "%s is a copy of %s, and its requests would count twice; name only one",
                        files[index].path, files[i].path);
    return true;
}

bool read_logs(const struct log_reading *reading, struct log_summary *summary, GError **error)
{
    GError *problem = NULL;
    g_autoptr(GPtrArray) paths = find_log_paths(reading->options, &problem);
    g_autofree struct log_file *files = g_new0(struct log_file, paths->len);
    *summary = (struct log_summary){.first_ns = INT64_MAX, .last_ns = INT64_MIN};
    for (size_t i = 0; !problem && i < paths->len; i++) {
        files[i].path = paths->pdata[i];
        /* A pipe can be read only once, and that is for the whole. */
        if ((!reading->tail_bytes || g_file_test(files[i].path, G_FILE_TEST_IS_REGULAR)) &&
            read_log(&files[i], reading, summary, &problem))
            check_is_no_copy(files, i, &problem);
    }
    if (problem)
        g_propagate_error(error, problem);
    return !problem;
}
