#include "pirate/sensor/references.h"

#include "analysis/probes/load_times.h"
#include "pirate/machine/cpu.h"
#include "pirate/sensor/timers.h"

#include <math.h>
#include <unistd.h>

enum { FLUSHED_LINES = 64, PAGE_BYTES = 4096 };

bool references_open(struct references *references, uint64_t private_bytes, uint64_t cache_bytes,
                     GError **error)
{
    if (!memory_files_open(&references->own, getpid()))
        return system_error(error, "this system does not let /proc/PID/mem and pagemap be read");
    if (!tokens_map(&references->tokens, private_bytes, cache_bytes, error) ||
        !memory_map(&references->flushed, (size_t)FLUSHED_LINES * PAGE_BYTES, error))
        return false;
    memory_touch(&references->flushed, (size_t)FLUSHED_LINES * PAGE_BYTES);
    return true;
}

void references_close(struct references *references)
{
    memory_files_close(&references->own);
    memory_unmap(&references->tokens.memory);
    memory_unmap(&references->flushed);
}

static void time_into(const struct references *references, bool outside, char *const *addresses,
                      size_t count, struct histogram *found)
{
    struct timed_line lines[FLUSHED_LINES];
    for (size_t i = 0; i < count; i++)
        lines[i] =
            line_to_time((uintptr_t)addresses[i], (uintptr_t)addresses[i] ^ PAGE_BYTES / 2, true);
    if (outside)
        time_from_outside(&references->own, lines, count);
    else
        time_lines(lines, count * sizeof *lines);
    for (size_t i = 0; i < count; i++)
        histogram_add(found, step_of_ticks(lines[i].ticks), 0);
}

unsigned references_time(struct references *references, bool outside,
                         struct histogram found[REFERENCES])
{
    time_into(references, outside, references->tokens.in_private, TOKEN_COUNT, &found[IN_PRIVATE]);
    time_into(references, outside, references->tokens.in_shared, TOKEN_COUNT, &found[IN_SHARED]);
    /* One in each page, with no steady stride, and another each time. */
    char *flushed[FLUSHED_LINES];
    for (size_t i = 0; i < FLUSHED_LINES; i++) {
        size_t line = (references->turn++ * 2654435761U >> 16) % (PAGE_BYTES / PROBED_LINE_BYTES);
        flushed[i] = references->flushed.data + i * (i + 1) / 2 % FLUSHED_LINES * PAGE_BYTES +
                     line * PROBED_LINE_BYTES;
        flush_line(flushed[i]);
    }
    time_into(references, outside, flushed, FLUSHED_LINES, &found[IN_MEMORY]);
    struct stored_times stored[REFERENCES];
    return first_miss_step(histogram_store(&found[IN_MEMORY], NAN, &stored[IN_MEMORY]),
                           histogram_store(&found[IN_SHARED], NAN, &stored[IN_SHARED]),
                           histogram_store(&found[IN_PRIVATE], NAN, &stored[IN_PRIVATE]));
}
