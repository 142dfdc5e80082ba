#pragma once

#include "proto/stream.h"

/* The command line that makes this recording again; to be freed. */
char *repeat_command(const PerfHeader *header);
