#pragma once

#include "proto/stream.h"

/* The command line that makes this recording again; to be freed. New options, as in --runs=3, take
 * the place of the old ones of their names. The list ends with NULL, or is NULL. */
char *repeat_command(const PerfHeader *header, const char *const *new_options);

/* The target's command; of `sh -c SCRIPT`, the script alone. Valid UTF-8, to be freed. */
char *command_as_typed(const PerfHeader *header);
