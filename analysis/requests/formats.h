/* The kinds of log: pgbench's, access logs, CSV and JSON Lines. */
#pragma once

#include "analysis/requests/entry.h"

/* How one file is read. */
typedef struct log_format LogFormat;

LogFormat *log_format_new(struct time_reader times);
void log_format_free(LogFormat *format);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LogFormat, log_format_free)

/* The first line that can be a header or a request settles the format. An error is for what an
 * option must settle. The line is changed. */
enum line_kind read_log_line(LogFormat *format, char *line, struct request *request,
                             GError **error);

/* What the lines have shown so far; NULL until the format is settled. */
const struct entry_reader *log_format_found(const LogFormat *format);

/* Those that were lost in a quote that is never closed. They were not returned as malformed. */
uint64_t log_format_lost_lines(const LogFormat *format);
