/* Counts calls of one function in an unmodified process tree, by a hardware breakpoint. */
#pragma once

#include "proto/stream.h"
#include "target/process/tree.h"
#include "target/symbols/symbols.h"

typedef struct calls Calls;

/* Whether this machine lets us count with breakpoints at all. */
bool calls_check(GError **error);

Calls *calls_new(const char *symbol, Symbols *symbols);
void calls_free(Calls *calls);

/* Looks for the function in processes where it has not been found, and starts to count it there.
 * Libraries load and programs exec at any time, so this is called throughout the run. */
bool calls_follow(Calls *calls, const Tree *tree, GError **error);

bool calls_found(const Calls *calls);
uint64_t calls_read(const Calls *calls);
