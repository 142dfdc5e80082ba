#include "analysis/samples/stretches.h"

#include <math.h>

static struct occupancy_sums pooled(const struct stretches *stretches, size_t first, size_t end)
{
    struct occupancy_sums sums = {0};
    for (size_t i = first; i < end; i++)
        occupancy_pool(&sums, &stretches->at[i]);
    return sums;
}

void stretches_add(struct stretches *stretches, const PerfCtrDump *frame, uint32_t sweep)
{
    for (; sweep >> stretches->halvings >= STRETCHES; stretches->halvings++)
        for (size_t i = 0; i < STRETCHES; i++)
            stretches->at[i] = pooled(stretches, 2 * i, MIN(2 * i + 2, STRETCHES));
    occupancy_add(&stretches->at[sweep >> stretches->halvings], frame);
}

struct occupancy hungriest_phase(const struct stretches *stretches,
                                 const struct occupancy_controls *controls)
{
    /* The best of a hundred spans stands out by chance, by this many margins of a 95% interval. */
    const double BY_CHANCE = 1.7, PLAINLY_MORE = 1.25, FEWEST_SAMPLES = 3;
    struct occupancy none = {NAN, NAN, NAN}, best = none, rest = none;
    for (size_t first = 0; first < STRETCHES; first++)
        for (size_t end = first + 1; end <= STRETCHES; end++) {
            struct occupancy_sums inside = pooled(stretches, first, end);
            struct occupancy held = occupancy_estimate(&inside, controls);
            if (inside.of[ALL_SAMPLES].samples < FEWEST_SAMPLES || held.low_bytes <= best.low_bytes)
                continue;
            struct occupancy_sums before = pooled(stretches, 0, first),
                                  after = pooled(stretches, end, STRETCHES);
            occupancy_pool(&before, &after);
            best = held;
            rest = occupancy_estimate(&before, controls);
        }
    double margin = hypot(rest.high_bytes - rest.bytes, best.bytes - best.low_bytes);
    return best.bytes > fmax(PLAINLY_MORE * rest.bytes, rest.bytes + BY_CHANCE * margin) ? best
                                                                                         : none;
}
