#pragma once

#include "proto/stream.h"

/* The command line that makes this recording again; to be freed. A new option, as in --runs=3,
 * takes the place of the old one of its name; NULL for none. */
char *repeat_command(const PerfHeader *header, const char *new_option);
