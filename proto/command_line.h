#pragma once

#include "proto/stream.h"

#define USUAL_BUDGET_NS UINT64_C(60000000000)

/* To be freed with g_strfreev. */
GStrv arguments_of(const ProtobufCBinaryData *words, size_t count);

/* The command that makes this recording again; likewise. With a `kept_path`, it writes to another
 * file than that. New options, as in --runs=3, take the place of the old ones of their names. The
 * list ends with NULL, or is NULL. */
GStrv repeat_command(const PerfHeader *header, const char *kept_path,
                     const char *const *new_options);

/* The target's command; of `sh -c SCRIPT`, the script alone. Valid UTF-8, to be freed. */
char *command_as_typed(const PerfHeader *header);
