/* The functions that the program would have called without this library. */
#pragma once

#include "target/preload/sampling.h"

#include <sys/types.h>

/* Defines one of them under a name of our own, which headers neither declare nor redirect. */
#define STAND_IN(type, name, ...)                                                                  \
    EXPORTED type stand_in_##name(__VA_ARGS__) __asm__(#name);                                     \
    type stand_in_##name(__VA_ARGS__)

#pragma GCC visibility push(hidden)

/* The first two can be called at any time, and the rest after find_allocator. */
extern struct allocator {
    void *(*malloc)(size_t);
    void (*free)(void *);
    void *(*calloc)(size_t, size_t);
    void *(*realloc)(void *, size_t);
    void *(*memalign)(size_t, size_t);
    void *(*aligned_alloc)(size_t, size_t);
    int (*posix_memalign)(void **, size_t, size_t);
    void *(*valloc)(size_t);
    void *(*mmap)(void *, size_t, int, int, int, off_t);
    void *(*mremap)(void *, size_t, size_t, int, ...);
    int (*munmap)(void *, size_t);
} next;

extern atomic_bool allocator_is_found;

/* False for a call that the search itself has made, which must then fail. */
bool search_for_allocator(void);

static inline bool find_allocator(void)
{
    return !UNLIKELY(!allocator_is_found) || search_for_allocator();
}

/* Stores the next definition of the name, or NULL, in a pointer to a function. */
void find_next(void *pointer, const char *name);

/* Whether the address is in the code of the library that has malloc. */
bool is_allocator_code(const void *address);

void *malloc_and_sample(size_t bytes);
void forget_and_free(void *block);

/* Each ends in a jump, and so needs no frame. */
static inline void *counted_malloc(size_t bytes)
{
    return reaches_mark(bytes) ? malloc_and_sample(bytes) : next.malloc(bytes);
}

static inline void counted_free(void *block)
{
    if (may_be_sampled(block))
        forget_and_free(block);
    else
        next.free(block);
}

#pragma GCC visibility pop
