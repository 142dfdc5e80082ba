/* Estimates how much of the target's memory was in the caches, from probes of its lines. */
#pragma once

#include "analysis/probes/load_times.h"

/* Of the cache: too little for any machine's size to turn on it. */
#define NEGLIGIBLE_SHARE (1.0 / 64)

/* The probes of any number of samples. Each weighs as much as it lasted, and bytes are summed with
 * those weights. */
struct occupancy_sums {
    double samples, weight;
    double held_bytes, false_bytes; /* the second have been taken off the first */
    double hit_squares, coarsest_bytes;
    double held_squares, held_by_weight, weight_squares; /* for the spread between samples */
    double references, shared_found, private_found;
    double resident_bytes;
    double used_bytes, reused_bytes; /* that it touched soon after, and that it had held of those */
    double reused_squares, use_weight;
};

/* What holds for a whole recording. */
struct occupancy_controls {
    double samples, unseen_samples, blurred_samples; /* the last could not tell hits from misses */
    double inside_samples, outside_samples;          /* those of b6c121f are neither */
    double private_bytes; /* of the target's own caches, where the shared one has no copy of them */
    double all_caches_bytes;
};

/* NAN where it is not known. The bounds are of a 95% interval. */
struct occupancy {
    double bytes, low_bytes, high_bytes;
    double used_bytes;   /* that it touches in a moment; a guess in older recordings */
    double reused_bytes; /* what it held of that */
    double unseen_bytes; /* that its private cache may hold besides; they are part of high_bytes */
};

struct occupancy_controls occupancy_controls_for(const PerfHeader *header);

/* "inside", "outside" or "off": how most samples were probed. */
const char *probe_name(const struct occupancy_controls *controls);

/* Those of one sample; they have no weight where it tells nothing. */
struct occupancy_sums occupancy_of(const PerfCtrDump *frame);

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
