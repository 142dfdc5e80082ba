/* Memory for a pirate: in huge pages where there are any, and kept out of forked children. */
#pragma once

#include "proto/stream.h"

struct memory {
    char *data;
    size_t bytes, touched_bytes;
    void *mapping;
    size_t mapped_bytes;
    bool reserved; /* from the pool of huge pages, not transparent ones */
};

bool memory_map(struct memory *memory, size_t bytes, GError **error);
void memory_unmap(struct memory *memory);

/* Gives the first bytes pages of their own, on the calling thread's node. */
void memory_touch(struct memory *memory, size_t bytes);

/* Faults in the second half of the first bytes, while their owner touches them from the start. */
void memory_help_touch(const struct memory *memory, size_t bytes);

/* Transparent huge pages that this process has. */
uint64_t transparent_huge_bytes(void);
