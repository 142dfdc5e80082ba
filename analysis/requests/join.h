/* Joins logs of requests to a recording's samples, by time. */
#pragma once

#include "analysis/requests/joined.h"
#include "analysis/requests/options.h"
#include "proto/reader.h"

/* From the logs, where the options name any; else what the recorder stored, or NULL with no error
 * where it stored none. */
Joined *find_requests(Reader *reader, const struct log_options *options, GError **error);

/* Of the latest requests of a recording that is being made; NAN while the logs cannot tell. */
double recent_p99_ns(const struct log_options *options, const PerfHeader *header);
