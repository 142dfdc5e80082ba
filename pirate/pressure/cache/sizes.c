#include "pirate/pressure/cache/sizes.h"

#include "base/text.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_STEPS = 11, FEWEST_STEPS = 6, ASSUMED_WAYS = 16, SMALLEST_BYTES = 4096 };

static uint64_t whole_lines(const struct geometry *cache, uint64_t bytes)
{
    return bytes - bytes % cache->line_bytes;
}

static uint64_t one_way(const struct geometry *cache)
{
    return cache->size_bytes / (cache->ways > 1 ? cache->ways : ASSUMED_WAYS);
}

uint64_t whole_ways(const struct geometry *cache, uint64_t bytes)
{
    return whole_lines(cache, bytes - bytes % one_way(cache));
}

struct sizes sizes_up_to(const struct geometry *cache, uint64_t most_bytes)
{
    uint64_t way_bytes = one_way(cache);
    most_bytes = CLAMP(most_bytes, cache->size_bytes / 64, cache->size_bytes - way_bytes);
    uint64_t step = way_bytes;
    while (most_bytes / step > MOST_STEPS)
        step += way_bytes;
    while (most_bytes / step < FEWEST_STEPS && step <= way_bytes)
        step /= 2;
    struct sizes sizes = {0};
    for (uint64_t bytes = 0; bytes <= most_bytes; bytes += step)
        sizes.bytes[sizes.count++] = whole_lines(cache, bytes);
    return sizes;
}

static bool insert(struct sizes *sizes, uint32_t bytes, GError **error)
{
    size_t at = 0;
    while (at < sizes->count && sizes->bytes[at] < bytes)
        at++;
    if (at < sizes->count && sizes->bytes[at] == bytes)
        return true;
    if (sizes->count == MAX_SIZES)
        return fail(error, "more than %d sizes with the baseline, which is the limit", MAX_SIZES);
    memmove(&sizes->bytes[at + 1], &sizes->bytes[at], (sizes->count++ - at) * sizeof bytes);
    sizes->bytes[at] = bytes;
    return true;
}

static bool bytes_of_ways(const struct geometry *cache, uint64_t *value, GError **error)
{
    if (cache->ways == 0)
        return fail(error, "the cache's number of ways is unknown, so -w means nothing here; use "
                           "--sizes, or supply --cache-ways");
    if (*value >= cache->ways)
        return fail(error,
                    "too many ways: the cache has %u and the target must keep one; use -w "
                    "%u at most",
                    cache->ways, cache->ways - 1);
    *value *= cache->size_bytes / cache->ways;
    return true;
}

static bool check_bytes(const struct geometry *cache, uint64_t bytes, GError **error)
{
    if (bytes >= cache->size_bytes)
        return fail(error, "%s leaves nothing of the %s cache; ask for less",
                    text_bytes((double)bytes).text, text_bytes((double)cache->size_bytes).text);
    if (bytes > 0 && bytes < SMALLEST_BYTES)
        return fail(error,
                    "a size of %" PRIu64 " is in bytes, and too small to measure; give "
                    "each size its unit and a decimal point, as in 1.5M,4M",
                    bytes);
    return true;
}

bool plan_sizes(const struct size_request *request, const struct geometry *cache,
                struct sizes *sizes, GError **error)
{
    *sizes = (struct sizes){.count = request->kind != SIZE_FIXED};
    if (request->kind == SIZES_DEFAULT)
        *sizes = sizes_up_to(cache, cache->size_bytes);
    for (size_t i = request->count; i-- > 0;) {
        uint64_t bytes = request->values[i];
        bool valid = request->kind == SIZES_IN_WAYS ? bytes_of_ways(cache, &bytes, error)
                                                    : check_bytes(cache, bytes, error);
        if (!valid || !insert(sizes, whole_lines(cache, bytes), error))
            return false;
    }
    return true;
}

uint64_t baseline_bytes(const struct sizes *sizes, const struct placement *placement)
{
    enum { PART_OF_SMALLEST = 2, PART_OF_LARGEST = 16 };
    if (sizes->count == 1)
        return 0;
    /* A walk of twice the private cache finds next to nothing in it. */
    uint64_t enough =
        2 * placement->private_bytes * CPU_COUNT(&placement->pirates) - placement->extra_bytes;
    uint64_t small = MIN(sizes->bytes[1] / PART_OF_SMALLEST, largest_size(sizes) / PART_OF_LARGEST);
    return whole_lines(&placement->cache, MIN(enough, small));
}

struct conditions conditions_of_sizes(const struct sizes *sizes)
{
    struct conditions conditions = {sizes->count};
    for (size_t i = 0; i < sizes->count; i++)
        conditions.at[i] = cache_taken(sizes->bytes[i]);
    return conditions;
}

struct sizes every_other_size(const struct sizes *sizes)
{
    struct sizes kept = {.count = 1};
    for (size_t i = 1 + sizes->count % 2; i < sizes->count; i += 2)
        kept.bytes[kept.count++] = sizes->bytes[i];
    return kept;
}
