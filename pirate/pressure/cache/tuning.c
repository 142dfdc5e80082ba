#include "pirate/pressure/cache/tuning.h"

#include <math.h>

enum { INSPECTIONS = 3 };
/* Of the sizes that are tried, from one to the next. */
static const double STEP_UP = 1.3;

uint64_t first_trial_bytes(const struct placement *placement, uint64_t largest_bytes)
{
    const uint64_t MOST_PER_PIRATE = 4 << 20;
    uint64_t easy_bytes =
        MIN(placement->cache.size_bytes / 8, MOST_PER_PIRATE * CPU_COUNT(&placement->pirates));
    return MIN(largest_bytes, easy_bytes);
}

void wait_until_filled(uint64_t bytes)
{
    /* A pass from memory, and several more from the cache. */
    const uint64_t BYTES_PER_US = 6000;
    g_usleep(bytes / BYTES_PER_US);
}

static double held_in_trial(Pool *pool, const struct placement *placement, uint64_t bytes)
{
    double cached = 0, probes = 0;
    pool_take(pool, bytes);
    pool_inspect(pool); /* its answer waits for any new pages */
    wait_until_filled(bytes / pool_size(pool));
    for (int i = 0; i < INSPECTIONS; i++) {
        struct inspection found = pool_inspect(pool);
        cached += (double)found.hits * (double)found.walked_bytes;
        probes += found.probes;
    }
    return probes > 0 ? fmax(0, cached / probes - (double)placement->extra_bytes) : 0;
}

/* Other tenants spoil any one trial, so it gets several, each with the next loop. It ends on the
 * last that held. */
static bool can_hold(Pool *pool, const struct placement *placement, double bytes)
{
    const double NEARLY_ALL = 0.92;
    for (int try = 0; try < CONTENDING_KERNELS; try++) {
        if (held_in_trial(pool, placement, (uint64_t)bytes) >= NEARLY_ALL * bytes)
            return true;
        if (pool_changes_kernel(pool))
            pool_use_kernel(pool, &KERNELS[(pool_kernel(pool) - KERNELS + 1) % CONTENDING_KERNELS]);
    }
    return false;
}

/* From below: past its limit a pirate holds far less than it could, and a cache that it has
 * thrashed is slow to trust it again. */
static double climb(Pool *pool, const struct placement *placement, double held, double most)
{
    while (held < most && can_hold(pool, placement, fmin(held * STEP_UP, most)))
        held = fmin(held * STEP_UP, most);
    double between = fmin(held * sqrt(STEP_UP), most);
    return held < most && can_hold(pool, placement, between) ? between : held;
}

uint64_t measure_capacity(Pool *pool, const struct placement *placement, uint64_t largest_bytes)
{
    double bytes = (double)first_trial_bytes(placement, largest_bytes),
           least = (double)placement->cache.size_bytes / 64;
    if (!pool_latency(pool)->batch || largest_bytes == 0)
        return 0;
    if (pool_changes_kernel(pool))
        pool_use_kernel(pool, &KERNELS[KERNEL_STREAMS]);
    while (bytes > least && !can_hold(pool, placement, bytes))
        bytes /= STEP_UP * STEP_UP;
    return (uint64_t)climb(pool, placement, bytes, (double)largest_bytes);
}
