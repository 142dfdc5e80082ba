/* The libraries that a command is started with: one that serves the points of a program marked up
 * for the Coz profiler, and one that samples allocations. */
#pragma once

#include "pirate/run/settings.h"

/* Their paths as LD_PRELOAD lists them, to be freed; "" for none. */
char *find_preloads(const struct settings *settings, const char *program, GError **error);
