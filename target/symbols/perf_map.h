/* The names that a just-in-time compiler gives its code, in /tmp/perf-PID.map. */
#pragma once

#include "target/symbols/elf_symbols.h"

#include <sys/types.h>

typedef struct perf_map PerfMap;

PerfMap *perf_map_new(pid_t pid);
void perf_map_free(void *map);

/* It first reads what was added to the file, if that is due. NULL where no name is known. The
 * symbol lasts as long as the map, and its name is interned in texts. */
const struct symbol *perf_map_locate(PerfMap *map, uint64_t address, GStringChunk *texts);
