/* Reads the same lines again and again within a window, to see how many the target has changed. A
 * change lasts whatever the cache does, so it can be looked for far later than a touch, and far
 * more of them are found. */
#pragma once

#include "pirate/sensor/processes.h"

typedef struct change_rounds ChangeRounds;

ChangeRounds *change_rounds_new(void);
void change_rounds_free(ChangeRounds *rounds);

/* For a new window: the next steps draw other lines. */
void change_rounds_restart(ChangeRounds *rounds, uint64_t now_ns);

uint64_t change_rounds_due_ns(const ChangeRounds *rounds);

/* Reads the round that is most due. It needs helpers. */
struct changes change_rounds_step(ChangeRounds *rounds, Processes *processes, Strata *strata,
                                  uint64_t now_ns);
