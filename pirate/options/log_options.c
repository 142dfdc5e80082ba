#include "pirate/options/log_options.h"

#include "analysis/requests/times.h"
#include "base/error.h"
#include "pirate/options/units.h"

#include <string.h>

static bool check_clock(const struct log_options *options, GError **error)
{
    g_autoptr(GTimeZone) zone = zone_of_clock(options->clock);
    return zone || logs_are_monotonic(options) ||
           fail(error,
                "--request-clock: `%s` is unknown; use utc, local, an offset such as +02:00, "
                "or monotonic",
                options->clock);
}

error_t set_log_option(int key, const char *text, struct log_options *options, GError **error)
{
    int choice = 0;
    bool well;
    switch (key) {
    case KEY_REQUESTS:
        if (options->count == MAX_LOG_PATTERNS)
            return parsed(fail(error,
                               "more than %d logs, which is the limit; give a pattern in "
                               "quotes, as in --requests='log.*'",
                               MAX_LOG_PATTERNS));
        options->patterns[options->count++] = strcmp(text, "-") == 0 ? "/dev/stdin" : text;
        return 0;
    case KEY_REQUEST_FIELDS:
        options->fields = text;
        return parsed(
            strchr(text, ',') ||
            fail(error,
                 "--request-fields takes two or three, as in --request-fields=time,elapsed"));
    case KEY_REQUEST_UNIT:
        options->unit_ns = time_unit_ns(text);
        return parsed(options->unit_ns > 0 ||
                      fail(error, "--request-unit: `%s` is unknown; use s, ms, us or ns", text));
    case KEY_REQUEST_TIME:
        well = parse_choice("--request-time", text, (const char *[]){"start", "end", NULL}, &choice,
                            error);
        options->stamp = STAMP_START + choice;
        return parsed(well);
    case KEY_REQUEST_CLOCK:
        options->clock = text;
        return parsed(check_clock(options, error));
    default:
        return ARGP_ERR_UNKNOWN;
    }
}
