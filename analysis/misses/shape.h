/* What the miss curve says: where it falls, and whether the program was short of cache even at the
 * baseline. */
#pragma once

#include "analysis/misses/miss_curve.h"

enum appetite {
    APPETITE_UNKNOWN,
    APPETITE_MET,       /* what it still misses cannot cost it 5% */
    APPETITE_STREAMING, /* it misses much, and this whole cache would spare it little of that */
    APPETITE_STARVED,   /* it held under half of what it wants, and this cache has room for that */
};

struct miss_shape {
    size_t knee_count;
    struct knee {
        double bytes;
        double fall; /* the share of the misses that were left at the knee before */
    } knees[MOST_KNEES];
    bool hardly_misses; /* even in the smallest cache */

    enum appetite appetite;
    double held_bytes, wanted_bytes, spared_share; /* the last two are NAN unless it is starved */
};

/* The misses may be NULL. */
struct miss_shape find_miss_shape(const Curve *curve, const MissCurve *misses);

/* A sentence or two, to be freed; NULL without a curve. */
char *word_miss_shape(const MissCurve *misses, const struct miss_shape *shape);

/* NULL where it is unknown. */
const char *appetite_name(enum appetite appetite);

/* To two digits, which is all that the curve can tell. */
double rough_bytes(double bytes);
