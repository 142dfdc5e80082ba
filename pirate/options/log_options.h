/* The options about logs of requests, which recording and reading share. */
#pragma once

#include "analysis/requests/options.h"

#include <argp.h>

enum {
    KEY_REQUESTS = 0x180,
    KEY_REQUEST_FIELDS,
    KEY_REQUEST_UNIT,
    KEY_REQUEST_TIME,
    KEY_REQUEST_CLOCK
};

/* clang-format off */
#define LOG_OPTIONS \
    {"requests", KEY_REQUESTS, "FILE", 0, \
     "A log of requests, for response time: pgbench, an access log, CSV or JSON Lines; repeatable", 0}, \
    {"request-fields", KEY_REQUEST_FIELDS, "TIME,DURATION[,OUTCOME]", 0, \
     "Which of its fields, by name or from 1", 0}, \
    {"request-unit", KEY_REQUEST_UNIT, "UNIT", 0, "Of its durations: s, ms, us or ns", 0}, \
    {"request-time", KEY_REQUEST_TIME, "start|end", 0, "Which moment of a request its times are", 0}, \
    {"request-clock", KEY_REQUEST_CLOCK, "CLOCK", 0, \
     "Of its times: utc, local, an offset such as +02:00, or monotonic", 0}
/* clang-format on */

/* Returns what an argp parser does. */
error_t set_log_option(int key, const char *text, struct log_options *options, GError **error);
