/* The misses that the program would have in a cache of any size, with that cache to itself. They
 * are for each second of its work at the baseline. */
#pragma once

#include "analysis/curve/curve.h"

enum { MOST_CURVE_SIZES = 48, MOST_KNEES = 3, MOST_CURVE_PARTS = 6 };

typedef struct miss_curve MissCurve;

/* NULL where the target was not probed from inside, or too little. The curve must outlive it. */
MissCurve *miss_curve_new(const Curve *curve);
void miss_curve_free(MissCurve *misses);

struct sized_misses {
    double cache_bytes;
    struct misses per_s;
    bool extrapolated; /* the size is beyond what the probes saw it touch, on either side */
};

struct sized_misses misses_in_cache(const MissCurve *misses, double cache_bytes);

/* The same, with an upper end even where probes lose lines. */
struct sized_misses misses_seen_in_cache(const MissCurve *misses, double cache_bytes);

/* Two sizes to a doubling, from the private cache's to four times the shared one's or more. Returns
 * how many; none for NULL. */
size_t miss_curve_sizes(const MissCurve *misses, double sizes[MOST_CURVE_SIZES]);

/* The ids of the data that miss the most, in that order. Returns how many. */
size_t miss_curve_parts(const MissCurve *misses, uint32_t ids[MOST_CURVE_PARTS]);

/* What that data misses, while it shares the cache with the rest. */
struct sized_misses misses_of_part(const MissCurve *misses, uint32_t id, double cache_bytes);

/* What a point missed in the work of one second at the baseline, to be set against the curve. */
struct misses misses_at_baseline_speed(const Curve *curve, const struct point *point);
