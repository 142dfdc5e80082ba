/* The call stacks of sampled blocks, each kept once. */
#pragma once

#include "target/preload/blocks.h"

static inline uint64_t scramble(uint64_t bits)
{
    for (int round = 0; round < 3; round++)
        bits = (bits ^ bits >> 31) * UINT64_C(0x9e3779b97f4a7c15);
    return bits ^ bits >> 31;
}

/* Gives the block the stack of the call into this library. */
void note_call_stack(struct sampled_block *block);

/* Whether the address is in this library's code. */
bool is_own_code(uintptr_t address);
