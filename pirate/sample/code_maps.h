/* Where each process has its code, kept up from the profiler's events. Unlike /proc, it still knows
 * that for a sample whose process has ended, or has become another program. */
#pragma once

#include "pirate/counters/profiler.h"

typedef struct code_maps CodeMaps;

CodeMaps *code_maps_new(void);
void code_maps_free(CodeMaps *maps);

/* Events come in the order in which they happened. */
void code_maps_follow(CodeMaps *maps, const struct profile_event *event);

/* NULL where the process has no code. It lasts until the next call. */
const struct mapping *code_maps_find(CodeMaps *maps, pid_t pid, uint64_t address);
