#include "pirate/machine/tokens.h"

#include "pirate/machine/cpu.h"

/* Lines at one offset in their pages meet in the same few sets. Pushing with such lines alone
 * disturbs a sixty-fourth of what a whole sweep of the private cache would. */
enum { PAGE_BYTES = 4096, SHARED_OFFSET = 640, TOKEN_PAGES = 3 * TOKEN_COUNT };

bool tokens_map(struct tokens *tokens, uint64_t private_bytes, uint64_t cache_bytes, GError **error)
{
    const uint64_t ASSUMED_PRIVATE_BYTES = 1 << 20;
    uint64_t pushing_bytes = 3 * (private_bytes ? private_bytes : ASSUMED_PRIVATE_BYTES);
    tokens->pushing_pages = MIN(pushing_bytes, cache_bytes / 2) / PAGE_BYTES;
    if (!memory_map(&tokens->memory, (TOKEN_PAGES + tokens->pushing_pages) * PAGE_BYTES, error))
        return false;
    /* In an order with no steady stride, for a prefetcher to miss. */
    for (size_t i = 0; i < TOKEN_COUNT; i++) {
        char *page = tokens->memory.data + i * (i + 1) / 2 % TOKEN_COUNT * 3 * PAGE_BYTES;
        tokens->in_shared[i] = page + SHARED_OFFSET;
        tokens->in_private[i] = page + PAGE_BYTES + PAGE_BYTES / 4 + i * 64;
    }
    return true;
}

UNINSTRUMENTED static void write_and_push(const struct tokens *tokens)
{
    for (size_t i = 0; i < TOKEN_COUNT; i++)
        ++*(volatile char *)tokens->in_shared[i];
    const char *pushing = tokens->memory.data + (size_t)TOKEN_PAGES * PAGE_BYTES + SHARED_OFFSET;
    for (int pass = 0; pass < 2; pass++)
        for (size_t page = 0; page < tokens->pushing_pages; page++)
            TOUCH(pushing + page * PAGE_BYTES);
}

UNINSTRUMENTED void tokens_lay(struct tokens *tokens)
{
    memory_touch(&tokens->memory, (TOKEN_PAGES + tokens->pushing_pages) * PAGE_BYTES);
    /* A Xeon guesses that a line used once is dead, and sends it past the shared cache to memory.
     */
    write_and_push(tokens);
    write_and_push(tokens);
    for (size_t i = 0; i < TOKEN_COUNT; i++)
        ++*(volatile char *)tokens->in_private[i];
}

UNINSTRUMENTED void tokens_push_all(const struct tokens *tokens)
{
    const char *pushing = tokens->memory.data + (size_t)TOKEN_PAGES * PAGE_BYTES;
    for (size_t at = 0; at < tokens->pushing_pages * PAGE_BYTES; at += 64)
        TOUCH(pushing + at);
}
