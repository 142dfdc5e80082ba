/* self-timing MIB SECONDS: reads a table at random, and now and then times one of its own lines.
 * The progress points `timed` and `cached` then say what share of the table it held. */
#include "pirate/machine/cpu.h"
#include "target/bench/workloads.h"
#include "target/include/pirate.h"

#include <time.h>

enum { LINE_BYTES = 64, CALIBRATIONS = 101 };

/* What it takes over the same line read again. The first read warms the page tables and this code.
 */
static int64_t time_line(const char *line)
{
    const char *lines[] = {(const char *)((uintptr_t)line ^ 2048), line, line};
    int64_t times[3];
#pragma GCC unroll 1
    for (size_t i = 0; i < 3; i++) {
        uint64_t start = fenced_ticks();
        load_as_zero(lines[i]);
        times[i] = (int64_t)(fenced_ticks() - start);
    }
    return times[1] - times[2];
}

static int ascending(const void *left, const void *right)
{
    return (int)*(const int64_t *)left - (int)*(const int64_t *)right;
}

static int64_t time_from_memory(const char *data)
{
    int64_t times[CALIBRATIONS];
    for (size_t i = 0; i < CALIBRATIONS; i++) {
        const char *line = data + i * i % CALIBRATIONS * 4096;
        flush_line(line);
        times[i] = time_line(line);
    }
    qsort(times, CALIBRATIONS, sizeof *times, ascending);
    return times[CALIBRATIONS / 2];
}

int main(int argc, char **argv)
{
    size_t lines = argc == 3 ? (size_t)(strtod(argv[1], NULL) * (1 << 20) / LINE_BYTES) : 0;
    struct worker worker = {lines >= CALIBRATIONS * 4096 / LINE_BYTES ? make_data(lines, 0) : NULL,
                            lines, 1};
    if (!worker.data)
        return 2;
    const char *data = (const char *)worker.data;
    int64_t limit = time_from_memory(data) * 2 / 3;
    uint64_t state = 7;
    for (time_t end = time(NULL) + strtol(argv[2], NULL, 10); time(NULL) < end;) {
        random_reads(&worker);
        PIRATE_PROGRESS_NAMED("timed");
        state = state * 6364136223846793005U + 1;
        if (time_line(data + ((state >> 32) * lines >> 32) * LINE_BYTES) < limit)
            PIRATE_PROGRESS_NAMED("cached");
    }
    return 0;
}
