/* Where a HotSpot JVM has its heap and its compiled code, by the table that it exports for
 * debuggers. */
#pragma once

#include "target/symbols/symbols.h"

enum { JVM_AREAS = 2 };

struct jvm_area {
    const char *name;
    uint64_t start, end;
};

/* Returns how many it found: none in another program, and in a JVM that is still starting. */
size_t find_jvm_areas(pid_t pid, Symbols *symbols, struct jvm_area areas[JVM_AREAS]);
