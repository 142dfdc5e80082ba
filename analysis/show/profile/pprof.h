/* The format of Google's pprof: its profile.proto, compressed with gzip. */
#pragma once

#include "analysis/show/profile/profile.h"

void print_pprof(const Profile *profile, uint64_t wall_clock_ns, FILE *out);
