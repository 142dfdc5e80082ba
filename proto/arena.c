#include "proto/arena.h"

#include "proto/plain_decoder.h"

enum { FIRST_CAPACITY = 64 << 10, MAX_CAPACITY = 64 << 20, ALIGNMENT = 16 };

static void *take(void *context, size_t bytes)
{
    struct arena *arena = context;
    bytes = (bytes + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (bytes > arena->capacity - arena->used) {
        arena->exhausted = true;
        return NULL;
    }
    arena->used += bytes;
    return arena->memory + arena->used - bytes;
}

static void give_back(G_GNUC_UNUSED void *context, G_GNUC_UNUSED void *pointer)
{
}

static bool grow(struct arena *arena)
{
    if (arena->capacity >= MAX_CAPACITY)
        return false;
    g_free(arena->memory);
    arena->capacity = MAX(arena->capacity * 4, FIRST_CAPACITY);
    arena->memory = g_malloc(arena->capacity);
    return true;
}

void *arena_decode(struct arena *arena, const ProtobufCMessageDescriptor *type, const uint8_t *data,
                   size_t length)
{
    ProtobufCAllocator allocator = {.alloc = take, .free = give_back, .allocator_data = arena};
    arena->used = 0;
    void *message = decode_plain(type, &allocator, data, length);
    if (message)
        return message;
    do {
        arena->used = 0;
        arena->exhausted = false;
        message = protobuf_c_message_unpack(type, &allocator, length, data);
    } while (!message && arena->exhausted && grow(arena));
    return message;
}

void arena_clear(struct arena *arena)
{
    g_free(arena->memory);
    *arena = (struct arena){0};
}
