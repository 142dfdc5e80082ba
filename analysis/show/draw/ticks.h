/* Round ticks for an axis. */
#pragma once

#include "base/text.h"

struct ticks {
    double first, step;
    size_t count; /* at least two; the last is at or past the range's end */
    bool doubles; /* each is labelled with two to its power */
};

/* About `most` steps or fewer, of 1, 2 or 5 times a power of ten, or of a power of two. */
struct ticks round_ticks(double low, double high, size_t most, bool binary);

/* The same for base-2 logarithms, at whole ones. */
struct ticks doubling_ticks(double low, double high, size_t most);

static inline double tick_at(const struct ticks *ticks, size_t index)
{
    return ticks->first + (double)index * ticks->step;
}

struct short_text tick_label(const struct ticks *ticks, size_t index);
