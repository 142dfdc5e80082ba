/* The kinds of log: pgbench's, nginx's, CSV and JSON Lines. */
#pragma once

#include "analysis/requests/naming.h"
#include "analysis/requests/times.h"

/* One that was never answered is slower than any other. */
struct request {
    int64_t start_ns;
    double duration_ns; /* INFINITY for such a one */
};

/* How one file is read. It starts as zeros, but for the options and the reference of its times. */
struct log_format {
    enum { LOG_UNKNOWN, LOG_PGBENCH, LOG_WORDS, LOG_DELIMITED, LOG_JSON } kind;
    char delimiter;
    unsigned quoted_lines; /* that the field which is open has had; 0 for none */
    struct chosen_fields chosen;
    char time_key[64], duration_key[64], metric_key[64]; /* of JSON, as in data.time */
    struct time_reader times;
};

enum line_kind { LINE_REQUEST, LINE_OTHER, LINE_MALFORMED };

/* The first line that can be a header or a request settles the format. An error is for what an
 * option must settle. The line is changed. */
enum line_kind read_log_line(struct log_format *format, char *line, struct request *request,
                             GError **error);
