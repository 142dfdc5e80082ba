/* What pressure did to response time: which percentile tells most, and whether it surely rose. */
#pragma once

#include "analysis/curve/curve.h"

struct response_change {
    const struct point *point; /* NULL where there is nothing to tell */
    size_t percentile;
};

/* The highest percentile that surely rose by over 5%, where it did so most surely. */
struct response_change sure_rise(struct points points);

/* Whether it rose at that one of them, by the same test. */
bool surely_rose_at(struct points points, const struct point *point);

/* A sure rise, or else the highest percentile that has a ratio, at the last point that has one. */
struct response_change telling_change(const Curve *curve);

/* "its p90 is 490 µs at the baseline, and 1.20 times that (1.10 to 1.31) with 6 MiB taken" */
char *response_change_text(const Curve *curve, struct response_change change);
