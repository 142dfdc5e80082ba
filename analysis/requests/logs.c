#include "analysis/requests/logs.h"

#include "analysis/requests/lines.h"
#include "base/error.h"

#include <glob.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

/* A title, or k6's list of its metrics, may come first. */
enum { MOST_LINES_BEFORE_FORMAT = 200 };

struct counts {
    uint64_t requests, malformed, first_malformed;
};

static bool judge_file(const char *path, const struct log_format *format, struct counts counts,
                       bool has_text, GError **error)
{
    enum { REQUESTS_PER_MALFORMED = 100 }; /* beyond one, which may be a last line cut short */
    if (format->kind == LOG_UNKNOWN && has_text)
        return fail(
            error,
            g_str_has_suffix(path, ".gz")
                ? "%s is compressed; unpack it first"
                : "%s is no log of `pgbench -l` (without --aggregate-interval) or nginx, nor "
                  "CSV or JSON Lines with a time and a duration; name those two with "
                  "--request-fields=TIME,DURATION",
            path);
    const struct time_reader *times = &format->times;
    if (times->decimal_commas && times->dotted_durations && times->other_durations &&
        !times->sure_of_points)
        return fail(error,
                    "%s has durations such as 1.234, where the point may mark thousands; save it "
                    "with plain numbers",
                    path);
    return counts.malformed <= 1 + counts.requests / REQUESTS_PER_MALFORMED ||
           fail(error,
                "%s: %" PRIu64 " lines have no time or no duration that can be read, the first at "
                "line %" PRIu64 "; write times as ISO 8601 or since 1970, or choose other fields "
                "with --request-fields",
                path, counts.malformed, counts.first_malformed);
}

static bool read_log(const char *path, const struct log_reading *reading,
                     struct log_summary *summary, GError **error)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(Lines) lines = lines_open(path, &problem);
    struct log_format format = {.times = {reading->options, reading->reference_ns,
                                          .moment_step_ns = INFINITY,
                                          .duration_step_ns = INFINITY}};
    struct counts counts = {0};
    bool has_text = false;
    for (char *line; !problem && (line = lines_next(lines, &problem));) {
        struct request request = {0};
        bool was_unknown = format.kind == LOG_UNKNOWN;
        has_text |= *line != '\0';
        enum line_kind kind = read_log_line(&format, line, &request, &problem);
        if (problem)
            g_prefix_error(&problem, "%s, line %" PRIu64 ": ", path, lines_number(lines));
        if (kind == LINE_MALFORMED && counts.malformed++ == 0)
            counts.first_malformed = lines_number(lines);
        if (kind == LINE_REQUEST) {
            counts.requests++;
            summary->first_ns = MIN(summary->first_ns, request.start_ns);
            summary->last_ns = MAX(summary->last_ns, request.start_ns);
            reading->visit(&request, reading->context);
        }
        if (format.kind == LOG_UNKNOWN && lines_number(lines) > MOST_LINES_BEFORE_FORMAT)
            break;
        if (was_unknown && format.kind != LOG_UNKNOWN && reading->tail_bytes)
            lines_skip_to_tail(lines, reading->tail_bytes);
    }
    if (problem)
        return fail(error, "%s", problem->message);
    summary->requests += counts.requests;
    summary->malformed += counts.malformed;
    if (counts.requests) {
        summary->moment_step_ns = fmax(summary->moment_step_ns, format.times.moment_step_ns);
        summary->duration_step_ns = fmax(summary->duration_step_ns, format.times.duration_step_ns);
    }
    return judge_file(path, &format, counts, has_text, error);
}

/* pgbench adds its process number to the prefix that it is given. */
static bool add_paths(const char *pattern, GPtrArray *paths, GError **error)
{
    g_autofree char *numbered = g_strconcat(pattern, ".[0-9]*", NULL);
    glob_t found = {0};
    bool exists = g_file_test(pattern, G_FILE_TEST_EXISTS);
    bool any = exists || glob(pattern, GLOB_TILDE, NULL, &found) == 0 ||
               glob(numbered, GLOB_TILDE, NULL, &found) == 0;
    for (size_t i = 0; i < (exists ? 1 : found.gl_pathc); i++) {
        const char *path = exists ? pattern : found.gl_pathv[i];
        if (!g_ptr_array_find_with_equal_func(paths, path, g_str_equal, NULL))
            g_ptr_array_add(paths, g_strdup(path));
    }
    globfree(&found);
    return any || fail(error, "--requests: there is no log %s; check its name and folder", pattern);
}

bool read_logs(const struct log_reading *reading, struct log_summary *summary, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    bool well = true;
    *summary = (struct log_summary){.first_ns = INT64_MAX, .last_ns = INT64_MIN};
    for (size_t i = 0; well && i < reading->options->count; i++)
        well = add_paths(reading->options->patterns[i], paths, error);
    /* A pipe can be read only once, and that is for the whole. */
    for (size_t i = 0; well && i < paths->len; i++)
        if (!reading->tail_bytes || g_file_test(paths->pdata[i], G_FILE_TEST_IS_REGULAR))
            well = read_log(paths->pdata[i], reading, summary, error);
    return well;
}
