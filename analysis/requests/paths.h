/* The files that --requests names. */
#pragma once

#include "analysis/requests/options.h"

/* Each file once, whatever names it has. With an error, those of the other patterns. */
GPtrArray *find_log_paths(const struct log_options *options, GError **error);

/* Refuses to write over one of them. The path may be NULL. */
bool check_output_is_no_log(const struct log_options *options, const char *path, GError **error);
