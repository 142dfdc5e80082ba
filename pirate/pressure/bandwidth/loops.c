#include "pirate/pressure/bandwidth/loops.h"

#include "pirate/machine/cpu.h"

/* Each has a load for every line: a CPU drops prefetches, which would overstate the rate. */
const struct bandit_loop BANDIT_LOOPS[] = {
    {"1 stream", 1, NO_PREFETCH},
    {"1 prefetched stream", 1, TO_L2},
    {"1 stream prefetched to L1", 1, TO_L1},
    {"4 streams", 4, NO_PREFETCH},
    {"4 prefetched streams", 4, TO_L2},
    {"8 streams", 8, NO_PREFETCH},
    {"8 prefetched streams", 8, TO_L2},
};
const size_t BANDIT_LOOP_COUNT = sizeof BANDIT_LOOPS / sizeof *BANDIT_LOOPS;

UNINSTRUMENTED void bandit_read_chunk(const struct bandit_loop *loop,
                                      const struct bandit_ground *ground, size_t chunk)
{
    const struct bandit_ground on = *ground;
    const enum prefetch prefetch = loop->prefetch;
    size_t stream_bytes = on.bytes / loop->streams, part_bytes = BANDIT_CHUNK_BYTES / loop->streams;
    const char *now = on.data + chunk * part_bytes % stream_bytes;
    const char *behind = on.data + (chunk - 1) * part_bytes % stream_bytes;
    const char *ahead = on.data + (chunk + 1) * part_bytes % stream_bytes;
    for (size_t line = 0; line < part_bytes; line += on.line_bytes)
        for (size_t at = line; at < on.bytes; at += stream_bytes) {
            if (prefetch == TO_L2)
                prefetch_line(ahead + at);
            if (prefetch == TO_L1)
                prefetch_line_to_l1(ahead + at);
            TOUCH(now + at);
            evict_line(behind + at, on.evicts_freely);
        }
}
