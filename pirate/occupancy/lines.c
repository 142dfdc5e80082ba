#include "pirate/occupancy/lines.h"

#include <glib.h>
#include <unistd.h>

enum { BLOCK_BYTES = 4096, PAIR_BYTES = 2 * PROBED_LINE_BYTES };

/* The other line is the same at every turn. The probed ones lie in the half of the block that is
 * furthest from it, out of a prefetcher's reach, and never two in one pair of lines. */
static struct lines far_apart(uint64_t hash, uint64_t step)
{
    enum { PAIRS = BLOCK_BYTES / 2 / PAIR_BYTES, SCATTER = 7 };
    uint64_t other = (hash >> 8) % (BLOCK_BYTES / PAIR_BYTES) * PAIR_BYTES;
    uint64_t away = BLOCK_BYTES / 4 + step * SCATTER % PAIRS * PAIR_BYTES +
                    (step / PAIRS + (hash >> step % PAIRS)) % 2 * PROBED_LINE_BYTES;
    return (struct lines){other, (other + away) % BLOCK_BYTES, SHORT_READ};
}

/* Reads and prefetchers go up the block, so the turns go down it. The kernel ends a copy where the
 * page ends, so the last lines have no room for even half a long read, and are never probed. */
static struct lines just_below(uint64_t step)
{
    enum { PAIRS = (BLOCK_BYTES - LONG_READ / 2) / PAIR_BYTES };
    uint64_t probed =
        (PAIRS - 1 - step % PAIRS) * PAIR_BYTES + step / PAIRS % 2 * PROBED_LINE_BYTES;
    uint64_t other = probed + PROBED_LINE_BYTES;
    return (struct lines){other, probed, MIN(LONG_READ, BLOCK_BYTES - other)};
}

struct lines lines_of(uint64_t page_address, uint64_t turn, enum read_length length)
{
    uint64_t hash = (page_address / BLOCK_BYTES * UINT64_C(0x9e3779b97f4a7c15)) >> 32;
    hash = hash * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    uint64_t blocks = getpagesize() / BLOCK_BYTES,
             block = page_address + (hash + turn) % blocks * BLOCK_BYTES,
             step = turn / blocks + (hash >> 16);
    struct lines within = length == SHORT_READ ? far_apart(hash, step) : just_below(step);
    return (struct lines){block + within.other, block + within.probed, within.bytes};
}
