/* Lines that one CPU leaves in known caches, for another to look for. */
#pragma once

#include "pirate/machine/memory.h"

enum { TOKEN_COUNT = 16 };

struct tokens {
    struct memory memory;
    size_t pushing_pages;
    char *in_shared[TOKEN_COUNT];  /* end up in the last-level cache */
    char *in_private[TOKEN_COUNT]; /* stay in the core that laid them */
};

bool tokens_map(struct tokens *tokens, uint64_t private_bytes, uint64_t cache_bytes,
                GError **error);

/* Writes them, so that no other cache keeps a copy, and pushes the shared ones out of this core. */
void tokens_lay(struct tokens *tokens);

/* Sweeps this core's caches in full. A CPU that hashes its sets keeps some tokens through a lay. */
void tokens_push_all(const struct tokens *tokens);
