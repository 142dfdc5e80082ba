#include "analysis/requests/shapes.h"

#include "analysis/requests/text/looks.h"
#include "base/error.h"

#include <string.h>

static bool is(const struct fields *fields, size_t index, enum look look)
{
    return index < fields->count && !fields->names[index] && has_look(fields->values[index], look);
}

static bool is_epoch(const struct fields *fields, size_t digits)
{
    return is(fields, 0, LOOK_EPOCH) && is(fields, 0, LOOK_INTEGER) &&
           strlen(fields->values[0]) == digits;
}

static void name_from(struct fields *fields, size_t index, const char *const *names)
{
    for (; *names && index < fields->count; names++, index++)
        fields->names[index] = fields->names[index] ? fields->names[index] : *names;
}

/* [date] frontend backend/server TR/Tw/Tc/Tr/Ta status bytes cookie cookie termination_state */
static bool name_as_haproxy(struct fields *line)
{
    for (size_t date = 0; date < line->count; date++)
        if (is(line, date, LOOK_LOCAL_DATE) && is(line, date + 3, LOOK_TIMERS)) {
            name_from(line, date,
                      (const char *[]){"request_date", "", "", "timers", "http_status", "", "", "",
                                       "termination_state", NULL});
            return true;
        }
    return false;
}

/* [start] "request" code flags received sent duration. Istio has more before the byte counts. */
static bool name_as_envoy(struct fields *line)
{
    if (!is(line, 0, LOOK_ISO_DATE) || !is(line, 2, LOOK_INTEGER) || !is(line, 3, LOOK_ANY) ||
        !strchr(line->values[1], ' ') ||
        line->values[3][strspn(line->values[3], G_CSET_A_2_Z "-,")])
        return false;
    for (size_t at = 4; at < line->count; at++)
        if (is(line, at, LOOK_INTEGER) && is(line, at + 1, LOOK_INTEGER) &&
            is(line, at + 2, LOOK_INTEGER)) {
            name_from(line, 0,
                      (const char *[]){"start_time", "", "response_code", "response_flags", NULL});
            line->names[at + 2] = "duration_ms";
            return true;
        }
    return false;
}

/* Of several that look like one, the first after the request, or else the first. */
static void name_status(struct fields *fields)
{
    size_t found = fields->count;
    for (size_t i = fields->count; i-- > 0;)
        found = is(fields, i, LOOK_STATUS) ? i : found;
    for (size_t i = fields->count; i-- > 1;)
        found = is(fields, i, LOOK_STATUS) && strstr(fields->values[i - 1], " HTTP/") ? i : found;
    if (found < fields->count)
        fields->names[found] = "http_status";
}

static bool has_status(const struct fields *line)
{
    for (size_t i = 0; i < line->count; i++)
        if (line->names[i] && strcmp(line->names[i], "status") == 0)
            return true;
    return false;
}

/* nginx writes that date in whole seconds, and Apache's is when the request began. */
static bool is_date_of_apache(const char *text)
{
    return has_look(text, LOOK_LOCAL_DATE) && strchr(text, '.') && strchr(text, ' ');
}

void name_words(struct fields *line)
{
    static const char *const names[LOOK_ANY + 1] = {
        [LOOK_MSEC] = "msec",
        [LOOK_EPOCH] = "timestamp",
        [LOOK_LOCAL_DATE] = "time_local",
        [LOOK_ISO_DATE] = "time_iso8601",
        [LOOK_SECONDS] = "request_time",
        [LOOK_WITH_UNIT] = "duration",
    };
    bool of_a_tool = name_as_haproxy(line) || name_as_envoy(line);
    if (!of_a_tool && !has_status(line))
        name_status(line);
    for (size_t i = 0; i < line->count; i++) {
        const char *name =
            is_date_of_apache(line->values[i]) ? "start_time" : names[look_of(line->values[i])];
        if (!line->names[i])
            line->names[i] = name && !of_a_tool ? name : "";
    }
}

/* Its settings choose which columns follow the first four. */
static bool name_as_jmeter(struct fields *row)
{
    enum { USUAL_SUCCESS = 7 };
    size_t success = 4;
    while (success < row->count && g_ascii_strcasecmp(row->values[success], "true") != 0 &&
           g_ascii_strcasecmp(row->values[success], "false") != 0)
        success++;
    if (success >= row->count || !is_epoch(row, 13) || !is(row, 1, LOOK_INTEGER) ||
        is(row, 2, LOOK_INTEGER))
        return false;
    row->names[success] = "success";
    name_from(row, 0, (const char *[]){"timeStamp", "elapsed", "label", "responseCode", NULL});
    if (success == USUAL_SUCCESS)
        name_from(row, 4, (const char *[]){"responseMessage", "threadName", NULL});
    return true;
}

bool name_columns(struct fields *row)
{
    enum { VEGETA_COLUMNS = 9 };
    bool code_second = (is(row, 1, LOOK_STATUS) ||
                        (is(row, 1, LOOK_INTEGER) && strtol(row->values[1], NULL, 10) <= 0)) &&
                       is(row, 2, LOOK_INTEGER);
    bool of_vegeta = code_second && is_epoch(row, 19) && row->count >= VEGETA_COLUMNS,
         of_h2load = code_second && is_epoch(row, 16) && row->count == 3;
    if (of_vegeta)
        name_from(
            row, 0,
            (const char *[]){"start_time", "http_status", "latency_ns", "", "", "error", NULL});
    if (of_h2load)
        name_from(row, 0, (const char *[]){"start_time", "http_status", "duration_us", NULL});
    bool of_a_tool = of_vegeta || of_h2load || name_as_jmeter(row);
    if (!of_a_tool)
        name_status(row);
    for (size_t i = 0; i < row->count; i++)
        row->names[i] = row->names[i] ? row->names[i] : "";
    return of_a_tool;
}

void advise_on_access_log(const struct fields *line, GError **error)
{
    size_t date = 0;
    bool is_access = false;
    for (size_t i = 0; i < line->count; i++) {
        date = is_date_of_apache(line->values[i]) ? i + 1 : date;
        is_access |= i > 0 && strstr(line->values[i - 1], " HTTP/") &&
                     has_look(line->values[i], LOOK_STATUS);
    }
    if (is_access && date && has_look(line->values[line->count - 1], LOOK_INTEGER))
        fail(error,
             "Apache's log does not say which number is the duration; if its LogFormat ends in "
             "%%D, give --request-fields=%zu,%zu --request-unit=us, and otherwise add "
             "duration_us=%%D to it",
             date, line->count);
    else if (is_access)
        fail(error, "this access log has no duration that can be told from its other numbers; add "
                    "$msec $request_time to nginx's log_format, or start=%%{usec}t duration_us=%%D "
                    "to Apache's LogFormat");
}
