/* Times of loads as they are gathered, and as they are stored. */
#pragma once

#include "proto/probes.h"

struct histogram {
    uint32_t counts[TIME_STEPS];
    double bytes[TIME_STEPS];
};

static inline void histogram_add(struct histogram *histogram, unsigned step, double bytes)
{
    histogram->counts[step]++;
    histogram->bytes[step] += bytes;
}

struct stored_times {
    Times times;
    uint32_t steps[TIME_STEPS], counts[TIME_STEPS];
    uint64_t bytes[TIME_STEPS];
};

/* Its bytes are multiplied by the scale; with NAN, it has none. The result points into `stored`. */
Times *histogram_store(const struct histogram *histogram, double byte_scale,
                       struct stored_times *stored);
