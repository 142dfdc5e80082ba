#include "analysis/requests/formats.h"

#include "base/error.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

static const char K6_METRIC[] = "http_req_duration";

/* client_id transaction_no time script_no time_epoch time_us. The time is in microseconds, or a
 * word for a transaction that failed or was skipped, and the moment is its end. */
static enum line_kind read_pgbench(struct log_format *format, const char *at,
                                   struct request *request)
{
    enum { DURATION = 2, SECONDS = 4, MICROSECONDS, FIELDS, MOST_DIGITS = 12 };
    int64_t values[FIELDS] = {0};
    bool answered = true;
    for (int field = 0; field < FIELDS; field++) {
        while (*at == ' ' || *at == '\t')
            at++;
        const char *first = at;
        for (; *at >= '0' && *at <= '9' && at - first < MOST_DIGITS; at++)
            values[field] = 10 * values[field] + (*at - '0');
        for (; field == DURATION && *at >= 'a' && *at <= 'z'; at++)
            answered = false;
        if (at == first || (*at && *at != ' ' && *at != '\t'))
            return LINE_MALFORMED;
    }
    if (values[SECONDS] < 1000000000 || values[SECONDS] > UINT32_MAX ||
        values[MICROSECONDS] >= 1000000)
        return LINE_MALFORMED;
    format->times.moment_step_ns = format->times.duration_step_ns = 1e3;
    *request = (struct request){
        (values[SECONDS] * 1000000 + values[MICROSECONDS] - values[DURATION]) * 1000,
        answered ? (double)values[DURATION] * 1e3 : INFINITY};
    return LINE_REQUEST;
}

static enum line_kind read_texts(struct log_format *format, const char *time, const char *duration,
                                 struct request *request, GError **error)
{
    const double LONGEST_NS = 1e15;
    if (!read_moment(&format->times, time, &request->start_ns, error))
        return LINE_MALFORMED;
    /* With a time and a dash, a word or nothing for a duration, it was never answered. */
    if (!strpbrk(duration, G_CSET_DIGITS)) {
        request->duration_ns = INFINITY;
        return LINE_REQUEST;
    }
    if (!read_duration(&format->times, duration, &request->duration_ns, error) ||
        request->duration_ns > LONGEST_NS)
        return LINE_MALFORMED;
    if (format->chosen.stamp == STAMP_UNSAID) {
        fail(error,
             "the time `%s` may be when the request began or when it ended; give "
             "--request-time=start or --request-time=end",
             time);
        return LINE_MALFORMED;
    }
    if (format->chosen.stamp == STAMP_END)
        request->start_ns -= (int64_t)request->duration_ns;
    return LINE_REQUEST;
}

static bool tells_of_failure(const struct chosen_fields *chosen, const struct fields *fields)
{
    return (chosen->success > 0 && (size_t)chosen->success < fields->count &&
            g_ascii_strcasecmp(fields->at[chosen->success], "false") == 0) ||
           (chosen->error > 0 && (size_t)chosen->error < fields->count &&
            *fields->at[chosen->error]);
}

static enum line_kind read_fields(struct log_format *format, char *line, struct request *request,
                                  GError **error)
{
    enum { MOST_QUOTED_LINES = 100 }; /* past them, the quote was never to be closed */
    const struct chosen_fields *chosen = &format->chosen;
    size_t needed = MAX(MAX(chosen->time, chosen->duration), chosen->metric) + 1;
    struct fields fields, keys;
    unsigned quoted_lines = format->quoted_lines;
    if (format->kind == LOG_WORDS) {
        split_words(line, &fields, &keys);
    } else {
        bool goes_on = quoted_lines < MOST_QUOTED_LINES &&
                       ends_in_quotes(line, format->delimiter, quoted_lines);
        format->quoted_lines = goes_on ? quoted_lines + 1 : 0;
        split_delimited(line, format->delimiter, &fields);
    }
    if (quoted_lines)
        return quoted_lines < MOST_QUOTED_LINES ? LINE_OTHER : LINE_MALFORMED;
    if (fields.count < needed)
        return LINE_MALFORMED;
    if ((chosen->metric >= 0 && strcmp(fields.at[chosen->metric], K6_METRIC) != 0) ||
        (!*fields.at[chosen->time] && !*fields.at[chosen->duration]))
        return LINE_OTHER;
    enum line_kind kind =
        read_texts(format, fields.at[chosen->time], fields.at[chosen->duration], request, error);
    if (tells_of_failure(chosen, &fields))
        request->duration_ns = INFINITY;
    return kind;
}

static char *json_field(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    const char *dot = strchr(key, '.');
    if (!value && dot) {
        g_autofree char *outer = g_strndup(key, dot - key);
        value = json_object_get(json_object_get(object, outer), dot + 1);
    }
    return json_is_integer(value) ? g_strdup_printf("%lld", json_integer_value(value))
           : json_is_real(value)  ? g_strdup_printf("%.16g", json_real_value(value))
                                  : g_strdup(json_is_string(value) ? json_string_value(value) : "");
}

static enum line_kind read_json(struct log_format *format, const char *line,
                                struct request *request, GError **error)
{
    if (*format->metric_key && (!strstr(line, K6_METRIC) || !strstr(line, "\"Point\"")))
        return LINE_OTHER;
    json_auto_t *object = json_loads(line, JSON_DISABLE_EOF_CHECK, NULL);
    g_autofree char *metric = json_field(object, format->metric_key);
    g_autofree char *time = json_field(object, format->time_key);
    g_autofree char *duration = json_field(object, format->duration_key);
    if (object && *format->metric_key && strcmp(metric, K6_METRIC) != 0)
        return LINE_OTHER;
    enum line_kind kind = read_texts(format, time, duration, request, error);
    if (*format->metric_key && strstr(line, "\"error_code\""))
        request->duration_ns = INFINITY;
    return kind;
}

static bool settle(struct log_format *format, unsigned kind, const struct fields *names,
                   GError **error)
{
    const struct log_options *options = format->times.options;
    if (!choose_fields(names, options, &format->chosen, error))
        return false;
    format->kind = kind;
    format->times.unit_ns = options->unit_ns > 0 ? options->unit_ns : format->chosen.unit_ns;
    format->chosen.stamp = options->stamp ? options->stamp : format->chosen.stamp;
    return true;
}

static bool try_json(struct log_format *format, const char *line, GError **error)
{
    json_auto_t *object = json_loads(line, JSON_DISABLE_EOF_CHECK, NULL);
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
    const char *key, *inner_key;
    json_t *value, *inner;
    json_object_foreach(object, key, value)
    {
        if (!json_is_object(value))
            g_ptr_array_add(keys, g_strdup(key));
        json_object_foreach(value, inner_key, inner)
            g_ptr_array_add(keys, g_strconcat(key, ".", inner_key, NULL));
    }
    struct fields names = {MIN(keys->len, MAX_FIELDS)};
    for (size_t i = 0; i < names.count; i++)
        names.at[i] = keys->pdata[i];
    if (!settle(format, LOG_JSON, &names, error))
        return false;
    const struct chosen_fields *chosen = &format->chosen;
    g_strlcpy(format->time_key, names.at[chosen->time], sizeof format->time_key);
    g_strlcpy(format->duration_key, names.at[chosen->duration], sizeof format->duration_key);
    g_strlcpy(format->metric_key, chosen->metric < 0 ? "" : names.at[chosen->metric],
              sizeof format->metric_key);
    return true;
}

/* nginx writes no header, so its fields are named by their looks. */
static bool try_words(struct log_format *format, const char *line, GError **error)
{
    static const char *const looks[][2] = {{"^\\d{10}\\.\\d{3}$", "msec"},
                                           {"^\\d\\d/[A-Z][a-z]{2}/\\d{4}:", "time_local"},
                                           {"^\\d{4}-\\d\\d-\\d\\dT\\S+$", "time_iso8601"},
                                           {"^\\d{1,5}\\.\\d{3}$", "request_time"}};
    enum { TIME_LOOKS = 3 };
    g_autofree char *copy = g_utf8_make_valid(line, -1);
    struct fields fields, names;
    bool has_time = false;
    split_words(copy, &fields, &names);
    for (size_t i = 0; i < fields.count; i++) {
        size_t look = 0;
        while (look < G_N_ELEMENTS(looks) &&
               !g_regex_match_simple(looks[look][0], fields.at[i], 0, 0))
            look++;
        has_time |= look < TIME_LOOKS;
        if (!names.at[i] || look < TIME_LOOKS)
            names.at[i] = look < G_N_ELEMENTS(looks) ? (char *)looks[look][1] : "";
    }
    if (!has_time || fields.count < 2)
        return false;
    return settle(format, LOG_WORDS, &names, error) ||
           (!*error && strstr(line, " HTTP/") &&
            fail(error, "this access log has no duration; add $msec and $request_time to its "
                        "log_format"));
}

static bool try_header(struct log_format *format, const char *line, GError **error)
{
    for (const char *delimiter = ",;\t|"; *delimiter && !*error; delimiter++) {
        g_autofree char *copy = g_strdup(line);
        struct fields names;
        split_delimited(copy, *delimiter, &names);
        format->delimiter = *delimiter;
        format->times.decimal_commas = *delimiter == ';';
        if (settle(format, LOG_DELIMITED, &names, error))
            return true;
    }
    return false;
}

/* Returns whether the line is also a request. */
static bool find_format(struct log_format *format, const char *line, GError **error)
{
    struct request request;
    if (read_pgbench(format, line, &request) == LINE_REQUEST) {
        format->kind = LOG_PGBENCH;
        return true;
    }
    if (*line == '{')
        return try_json(format, line, error);
    if (try_words(format, line, error))
        return true;
    /* Where the fields are given by place, the first line may be a header or not. */
    return try_header(format, line, error) && g_ascii_isdigit(*line);
}

enum line_kind read_log_line(struct log_format *format, char *line, struct request *request,
                             GError **error)
{
    while (*line == ' ')
        line++;
    if (!*line || (*line == '#' && !format->quoted_lines) ||
        (format->kind == LOG_UNKNOWN && !find_format(format, line, error)))
        return LINE_OTHER;
    return format->kind == LOG_PGBENCH ? read_pgbench(format, line, request)
           : format->kind == LOG_JSON  ? read_json(format, line, request, error)
                                       : read_fields(format, line, request, error);
}
