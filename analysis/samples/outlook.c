#include "analysis/samples/outlook.h"

double outlook_roughness(const Tally *tally, enum work work)
{
    const struct work_census *census = &tally->visits->census[work];
    return census->roughness / (double)census->samples;
}

double outlook_held_bytes(const Tally *tally, struct condition size, uint64_t fewest_visits)
{
    for (size_t i = 1; i < tally->visits->conditions; i++) {
        const struct condition_tally *at = tally->visits->at[i];
        if (same_condition(at->condition, size) &&
            at->start_up.samples + at->later.samples >= fewest_visits)
            return held_bytes_at(tally->header, at);
    }
    return NAN;
}

struct condition outlook_largest_held(const Tally *tally, double share)
{
    const struct series *visits = tally->visits;
    struct condition largest = cache_taken(0);
    for (size_t i = 1; i < visits->conditions; i++) {
        const struct condition_tally *at = visits->at[i];
        if (at->condition.kind == PRESSURE_CACHE && at->condition.level > largest.level &&
            !(held_bytes_at(tally->header, at) < share * (double)at->condition.level))
            largest = at->condition;
    }
    return largest;
}

static double cost_per_work(const struct condition_tally *at, enum work work)
{
    return telling_totals(at)->work[work].exposure / telling_totals(at)->work[work].sum;
}

bool outlook_is_slowed(const Tally *tally, enum work work, struct condition size)
{
    const double HARDLY_SLOWED = 1.15; /* 5%, and noise; one slow visit is allowed for beside it */
    const struct series *visits = tally->visits;
    for (size_t i = 1; work < WORK_RUN && i < visits->conditions; i++)
        if (same_condition(visits->at[i]->condition, size))
            return cost_per_work(visits->at[i], work) >=
                   (HARDLY_SLOWED + 1 / (double)telling_totals(visits->at[i])->samples) *
                       cost_per_work(visits->at[0], work);
    return false;
}
