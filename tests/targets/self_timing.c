/* self-timing MIB SECONDS: reads a table at random, and now and then times one of its own lines.
 * The progress points `timed` and `cached` then say what share of the table it held. */
#include "pirate/machine/cpu.h"
#include "target/bench/workloads.h"
#include "target/include/pirate.h"

#include <time.h>

enum { LINE_BYTES = 64, CALIBRATIONS = 101 };

static uint64_t time_line(const char *line)
{
    TOUCH((uintptr_t)line ^ 2048); /* so that a walk of the page tables is not taken for a miss */
    uint64_t start = fenced_ticks();
    load_as_zero(line);
    return fenced_ticks() - start;
}

static int ascending(const void *left, const void *right)
{
    return (int)*(const uint64_t *)left - (int)*(const uint64_t *)right;
}

static uint64_t median_ticks(const char *data, int flushed)
{
    uint64_t times[CALIBRATIONS];
    for (size_t i = 0; i < CALIBRATIONS; i++) {
        const char *line = data + i * i % CALIBRATIONS * 4096;
        TOUCH(line);
        if (flushed)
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
    uint64_t limit = (median_ticks(data, 0) + 2 * median_ticks(data, 1)) / 3, state = 7;
    for (time_t end = time(NULL) + strtol(argv[2], NULL, 10); time(NULL) < end;) {
        random_reads(&worker);
        PIRATE_PROGRESS_NAMED("timed");
        state = state * 6364136223846793005U + 1;
        if (time_line(data + ((state >> 32) * lines >> 32) * LINE_BYTES) < limit)
            PIRATE_PROGRESS_NAMED("cached");
    }
    return 0;
}
