/* Programs marked up for the Coz profiler get a preloaded library that serves their points. */
#pragma once

#include "proto/stream.h"

bool is_marked_for_coz(const char *program);

/* Its path, to be freed. */
char *find_coz_library(GError **error);
