#include "analysis/samples/outlook.h"

double outlook_roughness(const Tally *tally, enum work work)
{
    const struct work_census *census = &tally->visits->census[work];
    return census->roughness / (double)census->samples;
}

static double cost_per_work(const struct condition_tally *at, enum work work)
{
    return at->later.work[work].exposure / at->later.work[work].sum;
}

struct condition outlook_flat_at(const Tally *tally, enum work work)
{
    const double HARDLY_SLOWED = 1.15; /* 5%, and the noise of a few sweeps */
    const struct series *visits = tally->visits;
    const struct condition_tally *largest = visits->at[0];
    for (size_t i = 1; i < visits->conditions; i++) {
        const struct condition_tally *at = visits->at[i];
        if (at->condition.kind == PRESSURE_CACHE &&
            at->condition.level > largest->condition.level &&
            held_bytes_at(tally->header, at) >= LEAST_HELD_SHARE * (double)at->condition.level)
            largest = at;
    }
    bool flat = cost_per_work(largest, work) < HARDLY_SLOWED * cost_per_work(visits->at[0], work);
    return flat ? largest->condition : cache_taken(0);
}
