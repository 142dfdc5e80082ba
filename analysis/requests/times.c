#include "analysis/requests/times.h"

#include "base/error.h"

#include <math.h>
#include <string.h>
#include <time.h>

static const int64_t NS_PER_S = 1000000000;

struct decimal {
    uint64_t whole;
    double fraction, step;
    const char *rest;
};

double time_unit_ns(const char *name)
{
    static const struct {
        double ns;
        const char *names[8];
    } units[] = {{1, {"ns", "nsec", "nanos", "nanoseconds"}},
                 {1e3, {"us", "µs", "μs", "usec", "micros", "microseconds"}},
                 {1e6, {"ms", "msec", "millis", "milliseconds"}},
                 {1e9, {"s", "sec", "secs", "seconds"}}};
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        for (const char *const *each = units[i].names; *each; each++)
            if (g_ascii_strcasecmp(name, *each) == 0)
                return units[i].ns;
    return 0;
}

static bool is_group_of_three(const char *separator)
{
    return strspn(separator + 1, G_CSET_DIGITS) == 3;
}

static bool read_decimal(const struct time_reader *reader, const char *text, struct decimal *number,
                         GError **error)
{
    const uint64_t MOST = UINT64_MAX / 10 - 1;
    const char *at = text + (*text == '+');
    *number = (struct decimal){.step = 1, .rest = text};
    /* A comma is between thousands only where another mark follows it. */
    bool grouped = strchr(at, ',') && strpbrk(strchr(at, ',') + 1, ",.");
    for (; (g_ascii_isdigit(*at) && number->whole < MOST) ||
           (grouped && *at == ',' && is_group_of_three(at));
         at++)
        if (*at != ',')
            number->whole = 10 * number->whole + (*at - '0');
    if (at == text && !(*at == '.' && g_ascii_isdigit(at[1])))
        return false;
    if (*at == ',' && !reader->decimal_commas && number->whole && is_group_of_three(at))
        return fail(error,
                    "`%s` may have a decimal comma or a thousands mark; save the log with "
                    "plain numbers and decimal points",
                    text);
    if (*at == '.' || *at == ',')
        for (at++; g_ascii_isdigit(*at); at++)
            number->fraction += (*at - '0') * (number->step /= 10);
    char *end = (char *)at;
    double power = *at == 'e' || *at == 'E' ? pow(10, (double)strtol(at + 1, &end, 10)) : 1;
    double value = ((double)number->whole + number->fraction) * power;
    if (power != 1 && value < (double)MOST)
        *number = (struct decimal){(uint64_t)value, value - floor(value), number->step * power};
    number->rest = end + strspn(end, " ");
    return power == 1 || value < (double)MOST;
}

static bool read_one_duration(struct time_reader *reader, const char *text, double *ns,
                              GError **error)
{
    struct decimal number;
    if (!read_decimal(reader, text, &number, error))
        return false;
    double unit_ns = *number.rest ? time_unit_ns(number.rest) : reader->unit_ns;
    if (unit_ns == 0)
        return !*number.rest &&
               fail(error,
                    "the unit of the duration `%s` is not known; give --request-unit=s, ms, "
                    "us or ns",
                    text);
    const char *point = strchr(text, '.');
    bool dotted = point && number.whole && is_group_of_three(point);
    reader->dotted_durations += dotted;
    reader->other_durations += !point;
    reader->sure_of_points |= point && !dotted;
    *ns = ((double)number.whole + number.fraction) * unit_ns;
    reader->duration_step_ns = MIN(reader->duration_step_ns, number.step * unit_ns);
    return true;
}

bool read_duration(struct time_reader *reader, const char *text, double *ns, GError **error)
{
    if (!strchr(text, ' ') || (!strstr(text, ", ") && !strstr(text, " : ")))
        return read_one_duration(reader, text, ns, error);
    g_auto(GStrv) items = g_regex_split_simple(", | : ", text, G_REGEX_RAW, 0);
    *ns = 0;
    for (char **item = items; *item; item++) {
        double item_ns = 0;
        if (strcmp(*item, "-") != 0 && !read_one_duration(reader, *item, &item_ns, error))
            return false;
        *ns += item_ns;
    }
    return true;
}

static bool read_offset(struct time_reader *reader, struct decimal number, int64_t *ns,
                        GError **error)
{
    if (!reader->client_start_ns)
        return fail(error, "hey counts time from its own start, which only a recording that ran "
                           "it knows; record with --client='hey -o csv ... >FILE' --requests=FILE");
    *ns = reader->client_start_ns + (int64_t)MIN(number.whole, INT32_MAX) * NS_PER_S +
          (int64_t)(number.fraction * (double)NS_PER_S);
    reader->moment_step_ns = MIN(reader->moment_step_ns, number.step * (double)NS_PER_S);
    return true;
}

/* Its unit is the one that brings it near the recording. */
static bool read_count_of_time(struct time_reader *reader, const char *text, struct decimal number,
                               int64_t *ns)
{
    const double NEAR = 30; /* under the square root of a thousand */
    double value = (double)number.whole + number.fraction;
    for (int64_t unit_ns = NS_PER_S; unit_ns > 0; unit_ns /= 1000) {
        double moment_ns = value * (double)unit_ns;
        if (moment_ns > NEAR * reader->reference_ns || moment_ns < reader->reference_ns / NEAR ||
            moment_ns > (double)(INT64_MAX / 2))
            continue;
        *ns = (int64_t)number.whole * unit_ns + (int64_t)(number.fraction * (double)unit_ns);
        reader->moment_step_ns = MIN(reader->moment_step_ns, number.step * (double)unit_ns);
        return true;
    }
    if (!*reader->stray)
        g_strlcpy(reader->stray, text, sizeof reader->stray);
    return false;
}

bool explain_stray_time(const struct time_reader *reader, GError **error)
{
    const double EPOCH_S = 1e9;
    return fail(error, "the time `%s` is not counted from %s", reader->stray,
                !logs_are_monotonic(reader->options)
                    ? "1970; if it is by CLOCK_MONOTONIC, give --request-clock=monotonic, and "
                      "otherwise have the client log the time of day"
                : g_ascii_strtod(reader->stray, NULL) > EPOCH_S
                    ? "this machine's start; leave out --request-clock=monotonic"
                    : "this machine's start; have the client log the time of day");
}

GTimeZone *zone_of_clock(const char *clock)
{
    return g_ascii_strcasecmp(clock, "local") == 0 ? g_time_zone_new_local()
           : g_ascii_strcasecmp(clock, "utc") == 0 ? g_time_zone_new_utc()
                                                   : g_time_zone_new_identifier(clock);
}

/* From that, or from 2023/11/14 22:13:20, or from an access log's 14/Nov/2023:22:13:20 +0000. */
static char *as_iso8601(const char *text)
{
    struct tm day = {0};
    const char *rest = strptime(text, "%d/%b/%Y:", &day);
    if (!rest)
        return g_strdelimit(g_strdup(text), "/", '-');
    const char *zone = strchrnul(rest, ' ');
    return g_strdup_printf("%04d-%02d-%02dT%.*s%s", day.tm_year + 1900, day.tm_mon + 1, day.tm_mday,
                           (int)(zone - rest), rest, zone + (*zone != '\0'));
}

static bool read_second(struct time_reader *reader, const char *text, GError **error)
{
    g_autofree char *iso = as_iso8601(text);
    const char *clock = reader->options->clock;
    g_autoptr(GTimeZone) zone = zone_of_clock(clock ? clock : "local");
    g_autoptr(GDateTime) zoned = g_date_time_new_from_iso8601(iso, NULL);
    g_autoptr(GDateTime) moment = zoned  ? g_date_time_ref(zoned)
                                  : zone ? g_date_time_new_from_iso8601(iso, zone)
                                         : NULL;
    if (!moment)
        return false;
    if (!zoned && !clock && g_date_time_get_utc_offset(moment) != 0)
        return fail(error,
                    "the time `%s` names no zone; give --request-clock=local, utc or an "
                    "offset such as +02:00",
                    text);
    reader->second_ns = CLAMP(g_date_time_to_unix(moment), 0, INT64_MAX / 2 / NS_PER_S) * NS_PER_S;
    return true;
}

static bool read_date(struct time_reader *reader, const char *text, int64_t *ns, GError **error)
{
    char second[sizeof reader->second];
    const char *colon = strchr(text, ':');
    if (!colon || strlen(text) >= sizeof second)
        return false;
    const char *mark = colon + strcspn(colon, ".,"), *at = mark + (*mark != '\0');
    double fraction = 0, step = 1;
    for (; g_ascii_isdigit(*at); at++)
        fraction += (*at - '0') * (step /= 10);
    g_stpcpy(mempcpy(second, text, mark - text), at);
    if (strcmp(second, reader->second) != 0) {
        *reader->second = '\0';
        if (!read_second(reader, second, error))
            return false;
        memcpy(reader->second, second, sizeof second);
    }
    *ns = reader->second_ns + (int64_t)(fraction * (double)NS_PER_S);
    reader->moment_step_ns = MIN(reader->moment_step_ns, step * (double)NS_PER_S);
    return true;
}

bool read_moment(struct time_reader *reader, const char *text, int64_t *ns, GError **error)
{
    struct decimal number;
    if (strchr(text, ':'))
        return read_date(reader, text, ns, error);
    return read_decimal(reader, text, &number, error) && !*number.rest &&
           (reader->from_client_start ? read_offset(reader, number, ns, error)
                                      : read_count_of_time(reader, text, number, ns));
}
