/* Tells a cache hit from a memory access by the time that a load takes. */
#pragma once

#include "pirate/machine/tokens.h"

enum load_timing { TIMING_AUTO, TIMING_SINGLE, TIMING_BATCH, TIMING_OFF };

/* What the code asks of the CPU, so that tests can stand in for it. */
struct load_timer {
    double (*time_chain)(char *const *lines,
                         size_t count); /* in ticks; each load waits for the last */
    void (*flush)(const void *line);
};

extern const struct load_timer CPU_TIMER;

struct latency {
    const struct load_timer *timer;
    unsigned batch; /* loads timed together: 1, TOKEN_COUNT for a coarse timer, or 0 for none */
    double hit_ticks, miss_ticks; /* for one batch */
    double own_core_ticks;        /* under this, a chain of tokens came from this very core */
    double ticks_per_ns;
};

/* On the calling CPU, with tokens of its own. */
struct latency latency_calibrate(const struct load_timer *timer, struct tokens *tokens,
                                 enum load_timing timing);

/* How many of the lines were cached. The count is a multiple of TOKEN_COUNT. */
unsigned latency_count_hits(const struct latency *latency, char *const *lines, size_t count);

bool latency_from_own_core(const struct latency *latency, char *const lines[TOKEN_COUNT]);

/* How much longer one load takes from memory than from the cache; NAN where loads are not timed. */
double latency_miss_ticks(const struct latency *latency);

/* For one load, the timer's own cost included. */
double latency_ns(const struct latency *latency, double ticks);

/* Whether times of hits and of misses fall on two sides of the middle between them. Sorts both. */
bool latencies_separate(double *hits, double *misses, size_t count);
