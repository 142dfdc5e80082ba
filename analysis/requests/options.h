/* What the user says of the logs of requests. All zeros is to have said nothing. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { MAX_LOG_PATTERNS = 64 };

enum stamp { STAMP_UNSAID, STAMP_START, STAMP_END };

struct log_options {
    size_t count;
    const char *patterns[MAX_LOG_PATTERNS]; /* files, shell patterns, or the prefixes of pgbench */
    const char *fields;                     /* TIME,DURATION[,OUTCOME], by name or from 1 */
    const char *clock;                      /* utc, local, monotonic, or an offset as in +02:00 */
    double unit_ns;                         /* of durations */
    enum stamp stamp;
};

static inline bool logs_are_monotonic(const struct log_options *options)
{
    return options->clock && g_ascii_strcasecmp(options->clock, "monotonic") == 0;
}
