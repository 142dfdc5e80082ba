/* Estimates how much of the target's memory was in the caches, from probes of its lines. */
#pragma once

#include "proto/stream.h"

/* Of the cache: too little for any machine's size to turn on it. */
#define NEGLIGIBLE_SHARE (1.0 / 64)

/* While a busy hyperthread spoils most probes, many of the rest are wrong too. So the samples in
 * which the core was mostly calm are also summed apart, and used where they tell more. */
enum selection { ALL_SAMPLES, CALM_SAMPLES, SELECTIONS };

struct control_sums {
    double controls, false_hits[OCCUPANCY_STRATA];
};

/* The probes of any number of samples. Bytes are summed over probes. */
struct probe_sums {
    struct {
        double probes, hits, bytes, hit_bytes;
    } strata[OCCUPANCY_STRATA];
    struct control_sums controls;
    double private_hidden;      /* in so many of the samples */
    double samples, xx, xn, nn; /* for the spread of samples: x is hit bytes times n, its probes */
};

struct occupancy_sums {
    struct probe_sums of[SELECTIONS];
};

/* What holds for a whole recording. */
struct occupancy_controls {
    struct control_sums of[SELECTIONS];
    double samples, unseen_samples; /* the second missed much of the resident memory */
    double probes, noisy_probes;
    double private_bytes; /* of a core's own cache, where the shared one has no copy of it */
};

/* NAN where it is not known. The bounds are of a 95% interval. */
struct occupancy {
    double bytes, low_bytes, high_bytes;
    double hot_bytes;    /* the memory in which hits were common */
    double reused_bytes; /* what it held of that memory */
    double false_bytes;  /* that were taken off for false hits */
    double unseen_bytes; /* that its private cache may hold besides; they are part of high_bytes */
    enum selection from;
};

/* How many of the selections take in the frame. None does unless it has probes, drawn from nearly
 * all of the target's memory. */
size_t selections_of(const PerfCtrDump *frame);

void occupancy_add(struct occupancy_sums *sums, const PerfCtrDump *frame);
void occupancy_add_controls(struct occupancy_controls *controls, const PerfCtrDump *frame);
void occupancy_pool(struct occupancy_sums *sums, const struct occupancy_sums *more);

struct occupancy occupancy_estimate(const struct occupancy_sums *sums,
                                    const struct occupancy_controls *controls);

/* Whether its interval is narrow enough to be of use, for a cache of that size. */
bool occupancy_is_useful(struct occupancy occupancy, double cache_bytes);

/* Whether it may as well be twice as much, so that only its upper end tells anything. */
bool occupancy_is_vague(struct occupancy occupancy);

/* False also where either is unknown. */
bool occupancy_is_surely_less(struct occupancy a, struct occupancy b);
