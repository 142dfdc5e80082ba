/* Chooses the blocks to sample. Marks fall at random among the bytes that a thread allocates, and a
 * block with a mark in it is sampled, so its chance is known from its size. */
#pragma once

#include "target/preload/blocks.h"

#define PER_THREAD _Thread_local __attribute__((tls_model("initial-exec")))

#pragma GCC visibility push(hidden)

extern PER_THREAD uint64_t bytes_to_mark;

/* Counts an allocation. Where this is true, sample_block must follow. */
static inline bool reaches_mark(size_t bytes)
{
    return UNLIKELY(__builtin_sub_overflow(bytes_to_mark, bytes, &bytes_to_mark));
}

/* Returns the block, which is NULL where the allocation failed. */
void *sample_block(void *block, size_t bytes, bool is_mapping);

static inline void *count_block(void *block, size_t bytes)
{
    return reaches_mark(bytes) ? sample_block(block, bytes, false) : block;
}

/* Until then, the unwinder could not ask the loader where code is. */
void sampling_start(void);

#pragma GCC visibility pop
