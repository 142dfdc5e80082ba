/* Lines of our own that are known to be in memory, in the shared cache, and in the private cache of
 * the target's core. They are timed as the target's are. */
#pragma once

#include "pirate/machine/tokens.h"
#include "pirate/sensor/histogram.h"
#include "target/memory/memory_files.h"

struct references {
    struct tokens tokens; /* for a thread on the target's CPU to lay */
    struct memory flushed;
    struct memory_files own;
    size_t turn;
};

enum reference { IN_MEMORY, IN_SHARED, IN_PRIVATE, REFERENCES };

bool references_open(struct references *references, uint64_t private_bytes, uint64_t cache_bytes,
                     GError **error);
void references_close(struct references *references);

/* Right after the tokens were laid. Returns the first step that is a miss, or 0 where they do not
 * tell. */
unsigned references_time(struct references *references, bool outside,
                         struct histogram found[REFERENCES]);
