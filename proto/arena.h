/* Memory for one decoded message at a time, reused from frame to frame. */
#pragma once

#include "proto/stream.h"

struct arena {
    char *memory;
    size_t capacity, used;
    bool exhausted;
};

/* The message lasts until the next call. NULL when it is damaged or would take too much memory. */
void *arena_decode(struct arena *arena, const ProtobufCMessageDescriptor *type, const uint8_t *data,
                   size_t length);

void arena_clear(struct arena *arena);
