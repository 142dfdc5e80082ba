/* Which sizes a sweep visits. Pure functions. */
#pragma once

#include "pirate/machine/placement.h"
#include "pirate/pressure/pressure.h"

struct size_request {
    enum { SIZES_DEFAULT, SIZES_IN_WAYS, SIZES_IN_BYTES, SIZE_FIXED } kind;
    size_t count;
    uint64_t values[MAX_SIZES];
};

/* In rising order, from the baseline, unless it is one fixed size. */
struct sizes {
    size_t count;
    uint32_t bytes[MAX_SIZES];
};

/* The default range is as wide as the cache allows, until sizes_up_to fits it to the pirates. */
bool plan_sizes(const struct size_request *request, const struct geometry *cache,
                struct sizes *sizes, GError **error);

/* Rounded down. */
uint64_t whole_ways(const struct geometry *cache, uint64_t bytes);

/* About ten even steps, of whole ways or simple parts of one. */
struct sizes sizes_up_to(const struct geometry *cache, uint64_t most_bytes);

/* With the baseline and the largest. */
struct sizes every_other_size(const struct sizes *sizes);

/* The pirates' traffic slows hits in the shared cache, whatever they hold. So at the baseline they
 * take just enough to make the same traffic, as far as that is small beside the sizes. */
uint64_t baseline_bytes(const struct sizes *sizes, const struct placement *placement);

struct conditions conditions_of_sizes(const struct sizes *sizes);

static inline uint32_t largest_size(const struct sizes *sizes)
{
    return sizes->bytes[sizes->count - 1];
}
