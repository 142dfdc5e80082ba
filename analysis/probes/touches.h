/* What the target touched in the short spans after a probe: its footprint, and its misses. */
#pragma once

#include "analysis/probes/load_times.h"

/* Of any number of samples. Each weighs as much as it lasted. */
struct touch_sums {
    double samples, elapsed_ns, cpu_ns;
    struct {
        double bytes, squares; /* the second is for the error of counting */
    } touched[SHORT_SPANS], fetched[SHORT_SPANS], fetched_of_files[SHORT_SPANS];
    double coarsest_bytes; /* that one more hit in its own memory would have added */
    double flushed_lines;  /* that it held, and that probes took from it */
    double fetched_squares, fetched_by_weight, weight_squares; /* for the spread between samples */
};

/* Of one sample; they are of none where it tells nothing. */
struct touch_sums touches_of(const PerfCtrDump *frame);
void touches_pool(struct touch_sums *sums, const struct touch_sums *more);

/* The bytes that it touches by the end of the span. */
double footprint_bytes(const struct touch_sums *sums, int span);

/* The span whose footprint serves as a measure of work. */
enum { PACE_SPAN = 1 };

/* A figure with its 95% interval; NAN where it is not known. */
struct misses {
    double value, low, high;
};

#define SMALLEST_PRIVATE_BYTES (512.0 * 1024)

/* Some shared caches do not keep a stream's lines, and a probe then comes too late for them. */
bool loses_lines_between_probes(const struct touch_sums *sums);

/* Lines fetched from memory in a second, prefetches included. Where lines are lost, there is no
 * upper end. */
struct misses misses_per_second(const struct touch_sums *sums, bool with_open_files);

/* By which there were more misses than lines that were fetched in the first span. */
double first_span_factor(const struct touch_sums *sums);

static inline struct misses misses_times(struct misses misses, double factor)
{
    return (struct misses){misses.value * factor, misses.low * factor, misses.high * factor};
}

static inline struct misses misses_per_cpu_ns(const struct touch_sums *sums, bool with_open_files)
{
    return misses_times(misses_per_second(sums, with_open_files),
                        sums->elapsed_ns / sums->cpu_ns / 1e9);
}

/* What the second has more than the first; it may be negative. */
struct misses misses_added(struct misses before, struct misses after);
