#include "target/preload/stacks.h"

#include <string.h>
#include <unwind.h>

enum { MOST_STEPS = 48, MOST_TRIES = 64 };

/* The linker defines it, and puts code between it and the variables. */
extern const char library_start[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));

struct walk {
    uint64_t returns[STACK_DEPTH], hash;
    size_t depth, steps;
};

bool is_own_code(uintptr_t address)
{
    return address >= (uintptr_t)library_start && address < (uintptr_t)&table;
}

/* A call is listed once, or recursion would give each node of a tree a stack of its own. */
static _Unwind_Reason_Code take_step(struct _Unwind_Context *context, void *argument)
{
    struct walk *walk = argument;
    uint64_t address = _Unwind_GetIP(context);
    bool is_new = address && !is_own_code(address);
    for (size_t i = 0; i < walk->depth; i++)
        is_new &= walk->returns[i] != address;
    if (is_new) {
        walk->returns[walk->depth++] = address;
        walk->hash = scramble(walk->hash + address);
    }
    return walk->depth < STACK_DEPTH && ++walk->steps < MOST_STEPS ? _URC_NO_REASON
                                                                   : _URC_END_OF_STACK;
}

void note_call_stack(struct sampled_block *block)
{
    enum { BEING_FILLED = 1 };
    struct walk walk = {0};
    _Unwind_Backtrace(take_step, &walk);
    block->stack_hash = walk.hash | 2;
    for (size_t try = 0; try < MOST_TRIES; try++) {
        block->stack = (walk.hash + try) % CALL_STACKS;
        struct call_stack *stack = &table.stacks[block->stack];
        uint64_t found = 0;
        if (atomic_compare_exchange_strong(&stack->hash, &found, BEING_FILLED)) {
            memcpy(stack->returns, walk.returns, sizeof walk.returns);
            stack->hash = found = block->stack_hash;
        }
        if (found == block->stack_hash)
            return;
    }
    block->stack = CALL_STACKS;
}
