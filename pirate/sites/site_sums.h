/* What the probes of sampled blocks found in one window, on its way into a frame. */
#pragma once

#include "base/error.h"
#include "proto/stream.h"

struct site_line {
    uint64_t address;       /* of a byte in a block */
    double bytes;           /* that it stands for */
    double unsampled_bytes; /* of other blocks, that its block stands for */
    uint32_t site;

    /* For the sensor to set. */
    uint32_t data_id;
    bool is_resident, was_held, was_fetched;
};

typedef struct site_sums SiteSums;

/* To be freed with g_free. */
SiteSums *site_sums_new(void);
void site_sums_clear(SiteSums *sums);

/* Adds a round, which is of one of that many processes that take turns. */
void site_sums_add(SiteSums *sums, const struct site_line *lines, size_t count, size_t processes,
                   uint64_t exposure_ns);

/* It lasts until the sums change. NULL where there was no round. */
SiteProbes *site_sums_store(SiteSums *sums);
