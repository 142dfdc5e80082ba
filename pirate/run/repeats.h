/* Whether a command may be run again, and when it has been run enough. */
#pragma once

#include "analysis/assess/assessment.h"
#include "pirate/pressure/cache/sizes.h"

struct run_order {
    Run__Kind kind;
    struct condition condition; /* of a whole run */
    uint32_t round;
    uint64_t limit_ns; /* after which it is taken to hang, and is ended; 0 for none */
};

/* How the run behaved. */
struct behaviour {
    int status;
    uint64_t elapsed_ns, cpu_ns;
    uint64_t written_bytes; /* to disks, and to file systems in memory */
    uint64_t output_bytes;  /* that it wrote anywhere; UINT64_MAX where that is not known */
    bool read_pipe, left_processes;
    bool rejected; /* a whole run whose evidence was poor */
};

/* Whole runs give no curve with fewer: three rounds of two sizes. */
enum { FEWEST_WHOLE_RUNS = 2 * FEWEST_BLOCKS };

#define READ_A_PIPE "it read a pipe or the terminal"

/* Whether no number of runs would help: it ended at once, or did nothing. */
bool is_idle_or_instant(const struct behaviour *behaviour);

/* NULL for a command that behaved like a benchmark; else what it did, as in "it read a pipe". */
const char *unlike_a_benchmark(const struct behaviour *behaviour);

/* Whether its interval is as narrow as more runs should make it. */
bool point_is_tight(const struct point *point);
bool curve_is_tight(const Assessment *assessment);
