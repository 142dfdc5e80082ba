#include "analysis/probes/stretches.h"

#include <math.h>

static struct occupancy_sums pooled(const struct stretches *stretches, size_t first, size_t end)
{
    struct occupancy_sums sums = {0};
    for (size_t i = first; i < end; i++)
        occupancy_pool(&sums, &stretches->at[i]);
    return sums;
}

/* Lines that are only left over from earlier work are held too, but are not used again. The most of
 * thousands of samples stands out by chance, by several errors. */
static double surely_reused_bytes(const struct occupancy_sums *sample)
{
    const double ERRORS_BY_CHANCE = 4;
    return sample->use_weight > 0
               ? (sample->reused_bytes - ERRORS_BY_CHANCE * sqrt(sample->reused_squares)) /
                     sample->use_weight
               : 0;
}

void stretches_add(struct stretches *stretches, const struct occupancy_sums *sample, uint32_t sweep,
                   bool at_baseline)
{
    for (; sweep >> stretches->halvings >= STRETCHES; stretches->halvings++)
        for (size_t i = 0; i < STRETCHES; i++)
            stretches->at[i] = pooled(stretches, 2 * i, MIN(2 * i + 2, STRETCHES));
    stretches->samples++;
    if (at_baseline)
        occupancy_pool(&stretches->at[sweep >> stretches->halvings], sample);
    if (sample->reused_squares == 0)
        return;
    occupancy_pool(&stretches->all, sample);
    struct occupancy_sums *least = stretches->busiest;
    for (size_t i = 1; i < BUSIEST_SAMPLES; i++)
        if (surely_reused_bytes(&stretches->busiest[i]) < surely_reused_bytes(least))
            least = &stretches->busiest[i];
    if (surely_reused_bytes(sample) > surely_reused_bytes(least))
        *least = *sample;
}

struct occupancy hungriest_burst(const struct stretches *stretches,
                                 const struct occupancy_controls *controls)
{
    const double FAR_MORE = 2;
    double usual_bytes = stretches->all.reused_bytes / stretches->all.use_weight;
    struct occupancy best = {NAN, NAN, NAN};
    for (size_t i = 0; i < BUSIEST_SAMPLES; i++) {
        struct occupancy held = occupancy_estimate(&stretches->busiest[i], controls);
        if (surely_reused_bytes(&stretches->busiest[i]) > FAR_MORE * usual_bytes &&
            !isnan(held.bytes) && !(held.low_bytes <= best.low_bytes))
            best = held;
    }
    return best;
}

double share_of_bursts(const struct stretches *stretches, double least_bytes)
{
    const double SEVERAL = 4;
    double usual_bytes = stretches->all.reused_bytes / stretches->all.use_weight, bursts = 0;
    for (size_t i = 0; i < BUSIEST_SAMPLES; i++)
        bursts +=
            surely_reused_bytes(&stretches->busiest[i]) > fmax(SEVERAL * usual_bytes, least_bytes);
    return bursts == BUSIEST_SAMPLES ? 1 : bursts / fmax(stretches->samples, 1);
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
            if (inside.samples < FEWEST_SAMPLES || isnan(held.bytes) ||
                held.low_bytes <= best.low_bytes)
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
