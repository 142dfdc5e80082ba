/* The two ways of timing lines that need no helper. Both answer as time_lines does. */
#pragma once

#include "target/helper/timing_code.h"
#include "target/memory/memory_files.h"

/* For lines of mapped files, which may have been cut short. False when one could not be read. */
bool time_own_lines(struct timed_line *lines, size_t count);

/* The time that each line adds to a read of /proc/PID/mem. It is left in the cache. */
void time_from_outside(const struct memory_files *memory_files, struct timed_line *lines,
                       size_t count);
