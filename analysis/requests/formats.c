#include "analysis/requests/formats.h"

#include "analysis/requests/jmeter.h"
#include "analysis/requests/shapes.h"
#include "analysis/requests/text/delimited.h"
#include "analysis/requests/text/json_lines.h"
#include "analysis/requests/text/words.h"
#include "base/error.h"

#include <string.h>

enum log_kind { LOG_UNKNOWN, LOG_PGBENCH, LOG_WORDS, LOG_DELIMITED, LOG_JSON };

struct placed_role {
    struct place place;
    unsigned role;
};

struct log_format {
    enum log_kind kind;
    struct entry_reader reader;
    char *time_name, *duration_name;
    GHashTable *roles_by_name; /* of fields that name themselves */
    GArray *places;            /* struct placed_role, of words that do not */
    size_t columns;
    unsigned char roles_by_column[MAX_FIELDS];
    Delimited *rows;
    uint64_t open_lines, lost_lines; /* the first are those of a row that has not ended */
    /* Of the latest line. */
    struct fields fields;
    struct parts parts;
    GStringChunk *texts;
};

LogFormat *log_format_new(struct time_reader times)
{
    LogFormat *format = g_new0(LogFormat, 1);
    format->reader.times = times;
    format->reader.jmeter_threads = jmeter_threads_new();
    format->roles_by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    format->places = g_array_new(false, false, sizeof(struct placed_role));
    format->texts = g_string_chunk_new(1000);
    return format;
}

void log_format_free(LogFormat *format)
{
    g_hash_table_unref(format->reader.jmeter_threads);
    g_free(format->time_name);
    g_free(format->duration_name);
    g_hash_table_unref(format->roles_by_name);
    g_array_unref(format->places);
    delimited_free(format->rows);
    g_string_chunk_free(format->texts);
    g_free(format);
}

/* client_id transaction_no time script_no time_epoch time_us. The time is in microseconds, or a
 * word for a transaction that failed or was skipped, and the moment is its end. */
static enum line_kind read_pgbench(LogFormat *format, const char *at, struct request *request)
{
    enum { DURATION = 2, SECONDS = 4, MICROSECONDS, FIELDS, MOST_DIGITS = 12 };
    int64_t values[FIELDS] = {0};
    bool failed = false;
    for (int field = 0; field < FIELDS; field++) {
        while (*at == ' ' || *at == '\t')
            at++;
        const char *first = at;
        for (; *at >= '0' && *at <= '9' && at - first < MOST_DIGITS; at++)
            values[field] = 10 * values[field] + (*at - '0');
        for (; field == DURATION && *at >= 'a' && *at <= 'z'; at++)
            failed = true;
        if (at == first || (*at && *at != ' ' && *at != '\t'))
            return LINE_MALFORMED;
    }
    if (values[SECONDS] < 1000000000 || values[SECONDS] > UINT32_MAX ||
        values[MICROSECONDS] >= 1000000)
        return LINE_MALFORMED;
    format->reader.times.moment_step_ns = format->reader.times.duration_step_ns = 1e3;
    format->reader.tells_outcomes = true;
    *request = (struct request){
        (values[SECONDS] * 1000000 + values[MICROSECONDS] - values[DURATION]) * 1000,
        (double)values[DURATION] * 1e3, failed};
    return LINE_REQUEST;
}

/* A field such as `error` may be in the failed entries alone. */
static void add_named_fields(LogFormat *format, struct entry *entry)
{
    enum { MOST_NAMES = 10000 }; /* past them, they are data */
    for (size_t i = 0; i < format->fields.count; i++) {
        const char *name = format->fields.names[i];
        void *role = NULL;
        if (name && !g_hash_table_lookup_extended(format->roles_by_name, name, NULL, &role) &&
            g_hash_table_size(format->roles_by_name) < MOST_NAMES) {
            role = GUINT_TO_POINTER(role_of(&format->reader.chosen, name, -1));
            g_hash_table_insert(format->roles_by_name, g_strdup(name), role);
        }
        entry_add(&format->reader, entry, GPOINTER_TO_UINT(role), format->fields.values[i]);
    }
}

static enum line_kind read_json(LogFormat *format, const char *line, struct request *request,
                                GError **error)
{
    struct entry entry = {0};
    if (format->reader.chosen.tool == TOOL_K6 &&
        (!strstr(line, K6_METRIC) || !strstr(line, "\"Point\"")))
        return LINE_OTHER;
    g_string_chunk_clear(format->texts);
    if (!split_json(line, format->texts, &format->fields))
        return *line == '{' || strstr(line, format->duration_name) ? LINE_MALFORMED : LINE_OTHER;
    add_named_fields(format, &entry);
    return read_entry(&format->reader, &entry, request, error);
}

static enum line_kind read_words(LogFormat *format, char *line, struct request *request,
                                 GError **error)
{
    struct entry entry = {0};
    bool whole = true;
    split_words(line, &format->fields, &format->parts);
    add_named_fields(format, &entry);
    for (size_t i = 0; i < format->places->len; i++) {
        const struct placed_role *each = &g_array_index(format->places, struct placed_role, i);
        const char *value = value_at(&format->fields, &format->parts, each->place);
        whole &= value != NULL;
        if (value)
            entry_add(&format->reader, &entry, each->role, value);
    }
    const char *time = entry.values[ROLE_TIME], *duration = entry.values[ROLE_DURATION];
    if (!(time && g_ascii_isdigit(*time)) && !(duration && g_ascii_isdigit(*duration)))
        return LINE_OTHER;
    return whole ? read_entry(&format->reader, &entry, request, error) : LINE_MALFORMED;
}

/* A delimiter that was not quoted shifts the columns after it, and may be in any but these two. */
static bool may_have_shifted(const LogFormat *format)
{
    const struct chosen_fields *chosen = &format->reader.chosen;
    for (size_t i = format->columns; i < format->fields.count; i++)
        if (*format->fields.values[i])
            return MAX(chosen->time, chosen->duration) > 1;
    return false;
}

static enum line_kind read_columns(LogFormat *format, struct request *request, GError **error)
{
    const struct fields *fields = &format->fields;
    struct entry entry = {0};
    for (size_t i = 0; i < format->columns && i < fields->count; i++)
        entry_add(&format->reader, &entry, format->roles_by_column[i], fields->values[i]);
    if (!entry.values[ROLE_TIME] || !entry.values[ROLE_DURATION] || may_have_shifted(format))
        return LINE_MALFORMED;
    /* Each run that adds to the file may write the header again. */
    if (!*format->time_name || strcmp(entry.values[ROLE_TIME], format->time_name) != 0)
        return read_entry(&format->reader, &entry, request, error);
    if (format->reader.chosen.tool == TOOL_HEY)
        fail(error, "another run of hey begins here; give each run a file of its own");
    return LINE_OTHER;
}

static enum line_kind read_row(LogFormat *format, const char *line, struct request *request,
                               GError **error)
{
    enum { MOST_LINES = 1000 }; /* past them, a quote is never to be closed */
    enum line_kind kind = LINE_MALFORMED;
    if (delimited_add_line(format->rows, line, &format->fields)) {
        kind = read_columns(format, request, error);
    } else if (format->open_lines < MOST_LINES) {
        format->open_lines++;
        return LINE_OTHER;
    } else {
        delimited_drop_row(format->rows);
    }
    format->lost_lines += kind == LINE_MALFORMED ? format->open_lines : 0;
    format->open_lines = 0;
    return kind;
}

/* From the latest line's fields, which all have names by now. */
static bool settle(LogFormat *format, enum log_kind kind, GError **error)
{
    struct entry_reader *reader = &format->reader;
    const struct fields *first = &format->fields;
    if (!choose_fields(first, reader->times.options, &reader->chosen, error))
        return false;
    const char *time = first->values[reader->chosen.time];
    if (kind != LOG_JSON && *time && !g_ascii_isdigit(*time))
        return false;
    format->kind = kind;
    format->time_name = g_strdup(first->names[reader->chosen.time]);
    format->duration_name = g_strdup(first->names[reader->chosen.duration]);
    reader->times.unit_ns = reader->chosen.unit_ns;
    reader->times.from_client_start = reader->chosen.tool == TOOL_HEY;
    format->columns = first->count;
    for (size_t i = 0; i < first->count; i++)
        format->roles_by_column[i] = role_of(&reader->chosen, first->names[i], (int)i);
    return true;
}

static void keep_role_by_name(LogFormat *format, size_t field)
{
    if (format->roles_by_column[field] != SIGN_NONE)
        g_hash_table_insert(format->roles_by_name, g_strdup(format->fields.names[field]),
                            GUINT_TO_POINTER(format->roles_by_column[field]));
}

static void keep_role_by_place(LogFormat *format, size_t field)
{
    enum look look = look_of(format->fields.values[field]);
    unsigned role = format->roles_by_column[field];
    look = look == LOOK_STATUS && role == ROLE_DURATION ? LOOK_INTEGER : look;
    struct placed_role placed = {place_of(&format->parts, field, look), role};
    if (role != SIGN_NONE)
        g_array_append_val(format->places, placed);
}

static bool try_json(LogFormat *format, const char *line, GError **error)
{
    if (!split_json(line, format->texts, &format->fields) || !settle(format, LOG_JSON, error))
        return false;
    for (size_t i = 0; i < format->fields.count; i++)
        keep_role_by_name(format, i);
    return true;
}

static bool try_words(LogFormat *format, const char *line, GError **error)
{
    struct fields *fields = &format->fields;
    bool has_time = false, has_key[MAX_FIELDS];
    split_words(g_string_chunk_insert(format->texts, line), fields, &format->parts);
    size_t count = fields->count;
    for (size_t i = 0; i < count; i++) {
        has_key[i] = fields->names[i];
        has_time |= is_look_of_time(look_of(fields->values[i])) ||
                    (has_key[i] && has_look(fields->values[i], LOOK_NUMBER));
    }
    if (!has_time)
        return false;
    name_words(fields);
    if (!settle(format, LOG_WORDS, error)) {
        if (!*error)
            advise_on_access_log(fields, error);
        return false;
    }
    for (size_t i = 0; i < count; i++)
        (has_key[i] ? keep_role_by_name : keep_role_by_place)(format, i);
    return true;
}

enum first_row { ROW_OF_A_TOOL, ROW_HEADER, ROW_OF_ANY };

/* No header has a name such as 1.5, 12:00 or 86400. */
static bool name_row(struct fields *row, enum first_row guess)
{
    if (guess != ROW_HEADER)
        return name_columns(row) || guess == ROW_OF_ANY;
    for (size_t i = 0; i < row->count; i++) {
        if (g_regex_match_simple("^\\d(\\d{4}|.*[.:]\\d)", row->values[i], G_REGEX_RAW, 0))
            return false;
        row->names[i] = row->values[i];
        row->values[i] = "";
    }
    return true;
}

static bool try_row(LogFormat *format, const char *line, enum first_row guess, GError **error)
{
    for (const char *delimiter = ",;\t|"; *delimiter && !*error; delimiter++) {
        g_autoptr(Delimited) rows = strchr(line, *delimiter) ? delimited_new(*delimiter) : NULL;
        if (rows && delimited_add_line(rows, line, &format->fields) &&
            name_row(&format->fields, guess) && settle(format, LOG_DELIMITED, error)) {
            format->rows = g_steal_pointer(&rows);
            format->reader.times.decimal_commas = *delimiter == ';';
            return true;
        }
    }
    return false;
}

/* Returns whether the line is also a request. */
static bool find_format(LogFormat *format, const char *line, GError **error)
{
    struct request request;
    g_string_chunk_clear(format->texts);
    if (read_pgbench(format, line, &request) == LINE_REQUEST) {
        format->kind = LOG_PGBENCH;
        return true;
    }
    if (*line == '{')
        return try_json(format, line, error);
    if (try_row(format, line, ROW_OF_A_TOOL, error) || (!*error && try_words(format, line, error)))
        return true;
    return !try_row(format, line, ROW_HEADER, error) && try_row(format, line, ROW_OF_ANY, error);
}

enum line_kind read_log_line(LogFormat *format, char *line, struct request *request, GError **error)
{
    while (*line == ' ')
        line++;
    if (((!*line || *line == '#') && !format->open_lines) ||
        (format->kind == LOG_UNKNOWN && !find_format(format, line, error)))
        return LINE_OTHER;
    return format->kind == LOG_PGBENCH ? read_pgbench(format, line, request)
           : format->kind == LOG_JSON  ? read_json(format, line, request, error)
           : format->kind == LOG_WORDS ? read_words(format, line, request, error)
                                       : read_row(format, line, request, error);
}

const struct entry_reader *log_format_found(const LogFormat *format)
{
    return format->kind == LOG_UNKNOWN ? NULL : &format->reader;
}

uint64_t log_format_lost_lines(const LogFormat *format)
{
    return format->lost_lines + format->open_lines;
}
