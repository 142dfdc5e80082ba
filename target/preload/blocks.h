/* Keeps the table of sampled blocks. Any thread or signal handler may call any of this. */
#pragma once

#include "target/preload/allocation_table.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#define EXPORTED __attribute__((visibility("default")))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

EXPORTED extern struct allocation_table table __asm__(ALLOCATION_TABLE_SYMBOL);

#pragma GCC visibility push(hidden)

/* Set for each sampled block, so that most calls of free need look no further. Neighbouring
 * addresses have neighbouring bits, which keeps the part in use small. */
enum { FILTER_BITS = 1 << 20 };
extern _Atomic uint64_t block_filter[FILTER_BITS / 64];

static inline uint64_t filter_bit(uint64_t address)
{
    return address / 16 % FILTER_BITS;
}

static inline bool may_be_sampled(const void *block)
{
    uint64_t bit = filter_bit((uintptr_t)block);
    return UNLIKELY(
        atomic_load_explicit(&block_filter[bit / 64], memory_order_relaxed) >> bit % 64 & 1);
}

void blocks_add(const struct sampled_block *block);
void blocks_remove(const void *block);

/* Before the allocator has it back, and may give it to another thread. */
static inline void forget_block(const void *block)
{
    if (may_be_sampled(block))
        blocks_remove(block);
}

/* Cuts the range out of every sampled mapping. */
void blocks_unmap(uint64_t start, uint64_t bytes);

/* A mapping that is moved or resized keeps its stack, and the chance that it had. */
void blocks_move(uint64_t start, uint64_t bytes, uint64_t new_start, uint64_t new_bytes);

unsigned blocks_in_buckets(void);

#pragma GCC visibility pop
