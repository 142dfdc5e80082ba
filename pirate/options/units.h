/* Numbers as people type them. Each error names the option. */
#pragma once

#include "pirate/pressure/cache/sizes.h"

#include <errno.h>

/* For argp parsers: what to return once an option has been read, well or badly. */
static inline error_t parsed(bool well)
{
    return well ? 0 : EINVAL;
}

/* 4M, 4m, 4MiB, 4MB, 1.5M, "4 MB" or bytes; all binary. */
bool parse_size(const char *option, const char *text, uint64_t *bytes, GError **error);

/* 30s, 20ms, 1.5min; a bare number is in units of bare_ns. */
bool parse_duration(const char *option, const char *text, double bare_ns, uint64_t *ns,
                    GError **error);

bool parse_count(const char *option, const char *text, uint64_t least, uint64_t most,
                 uint64_t *count, GError **error);

/* A number with an optional suffix, such as the x of 1.2x. */
bool parse_real(const char *option, const char *text, const char *suffix, double least, double most,
                double *value, GError **error);

/* 5% gives 0.05. */
bool parse_percentage(const char *option, const char *text, double *share, GError **error);

/* Adds 0-3,8 to the set. */
bool parse_cpus(const char *option, const char *text, cpu_set_t *cpus, GError **error);

/* Append to the request: 4 (meaning 0 to 4), 2-6 or 1,2,8; and 2M,4M. */
bool parse_ways(const char *text, struct size_request *request, GError **error);
bool parse_sizes(const char *text, struct size_request *request, GError **error);

/* The index of the text among the names, which end with NULL. */
bool parse_choice(const char *option, const char *text, const char *const *names, int *index,
                  GError **error);

/* The same for a list of them: it sets the bit of each. */
bool parse_choices(const char *option, const char *text, const char *const *names, unsigned *bits,
                   GError **error);
