/* The sample of its live blocks that a process keeps, and that the recorder reads from outside. It
 * is private memory and takes no lock, so a child of fork starts with a copy that is true of it. */
#pragma once

#include <stdint.h>

#define ALLOCATION_LIBRARY "libpirate-allocations.so"
#define ALLOCATION_TABLE_SYMBOL "pirate_allocation_table"

enum {
    ALLOCATION_TABLE_VERSION = 0x70617431,
    BLOCK_BUCKETS = 1024,
    BLOCKS_IN_BUCKET = 32,
    LARGE_BLOCKS = 1024,
    LARGE_BLOCK_BYTES = 64 << 10,
    CALL_STACKS = 8192,
    STACK_DEPTH = 23,
};

struct sampled_block {
    _Atomic uint64_t address; /* 0 for none; it is written last */
    uint64_t bytes;
    uint64_t stack_hash;
    float scale;    /* one over the chance that it had of being sampled */
    uint16_t stack; /* an index; CALL_STACKS where there was no room */
    uint16_t is_mapping;
};

struct call_stack {
    _Atomic uint64_t hash;
    uint64_t returns[STACK_DEPTH]; /* the innermost first, up to a 0 */
};

struct allocation_head {
    uint32_t version;            /* 0 until the library has started */
    uint32_t has_own_malloc;     /* the program itself defines it, so no call comes to us */
    _Atomic uint32_t large_used; /* no later place in `large` was ever taken */
    _Atomic uint32_t dropped;    /* samples that found no place */
};

/* A block is in one of the two lists. The buckets go by a hash of the address, so any run of them
 * is a fair sample. */
struct allocation_table {
    struct allocation_head head;
    struct sampled_block large[LARGE_BLOCKS];
    struct sampled_block buckets[BLOCK_BUCKETS][BLOCKS_IN_BUCKET];
    struct call_stack stacks[CALL_STACKS];
};
