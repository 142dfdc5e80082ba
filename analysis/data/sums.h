/* What the probes under one condition found in each part of the memory, and at each site. Samples
 * are dealt into groups by their sweep, and the spread between groups is the measure of error. */
#pragma once

#include "proto/stream.h"

enum { DATA_GROUPS = 10 };

enum data_list {
    LIST_OF_PARTS,
    LIST_OF_SITES,
    LIST_OF_ALLOCATED_PARTS, /* what the sites have in each part */
    DATA_LISTS
};

/* False hits are still in. Parts have only the first two. */
enum data_sum { SUM_HELD, SUM_MISSES, SUM_LIVE, SUM_RESIDENT, SUM_UNSAMPLED, DATA_SUMS };

/* Each is summed with the weights of its samples, which not all give misses. */
struct data_weights {
    double all, false_share;
    double of_misses, false_misses; /* the second is for each absent byte, a second */
};

typedef struct data_sums {
    struct data_weights weights[DATA_LISTS][DATA_GROUPS];
    GHashTable *rows[DATA_LISTS]; /* struct data_row, by id */
} DataSums;

struct data_row {
    double sums[DATA_SUMS][DATA_GROUPS];
};

/* The sums are made if they are NULL. That share of the sample's misses passed for hits. */
void data_sums_add(DataSums **sums, const PerfCtrDump *frame, double weight, double false_share);
void data_sums_free(DataSums *sums);

/* NULL where there is none. */
const struct data_row *data_row(const DataSums *sums, enum data_list list, size_t id);
