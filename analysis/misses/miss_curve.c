#include "analysis/misses/miss_curve.h"

#include "analysis/misses/footprint.h"
#include "base/statistics.h"

#include <math.h>

static const double UNSEEN_HITS = 3;

struct miss_curve {
    const Curve *curve;
    const struct ages *ages;
    struct footprint footprint;
    struct steps steps;
    struct slopes whole;
    bool loses_lines;
    size_t groups;
    struct slopes without[AGE_GROUPS]; /* one group each, for the intervals */
    double touched_bytes[AGE_SPANS];   /* of all the data that has a name */
};

static double busy_share(const struct totals *totals)
{
    return totals->cpu_ns / totals->elapsed_ns;
}

/* Its work in a second of the clock, over that at the baseline; 1 for want of a better figure. */
static double speed_at(const Curve *curve, const struct point *point)
{
    const struct point *baseline = curve_point_at(curve, 0);
    double speed = point && baseline ? busy_share(point->totals) / busy_share(baseline->totals) /
                                           fmax(point->relative_cost, 1)
                                     : NAN;
    return isfinite(speed) && speed > 0 ? speed : 1;
}

struct misses misses_at_baseline_speed(const Curve *curve, const struct point *point)
{
    return misses_times(point->misses_per_s, 1 / speed_at(curve, point));
}

/* A line's later probes come while the sweep slows the target, and that time counts for less. */
static void find_speeds(const Curve *curve, const struct series *series, double speed[AGE_SPANS])
{
    double exposure[AGE_SPANS] = {0};
    for (size_t index = 0; index < series->conditions; index++) {
        const struct condition_tally *at = series->at[index];
        double own = speed_at(curve, curve_point_under(curve, at->condition));
        for (int span = 0; span < AGE_SPANS; span++) {
            exposure[span] += at->age_exposure[span];
            speed[span] += own * at->age_exposure[span];
        }
    }
    for (int span = 0; span < AGE_SPANS; span++)
        speed[span] /= exposure[span];
}

MissCurve *miss_curve_new(const Curve *curve)
{
    const struct series *series =
        curve->series->ages.baselines ? curve->series : curve->tally->visits;
    const struct ages *ages = &series->ages;
    double speed[AGE_SPANS] = {0};
    if (!ages->baselines)
        return NULL;
    find_speeds(curve, series, speed);
    struct footprint footprint = footprint_of(ages, speed, -1);
    if (footprint.spans <= SHORT_SPANS)
        return NULL;
    MissCurve *misses = g_new(MissCurve, 1);
    *misses = (MissCurve){curve, ages, footprint, steps_for(&footprint)};
    misses->loses_lines = loses_lines_between_probes(&telling_totals(series->at[0])->touches);
    misses->whole = slopes_of(&footprint, &misses->steps);
    for (int group = 0; group < AGE_GROUPS; group++) {
        footprint = footprint_of(ages, speed, group);
        if (ages->groups[group].elapsed_ns > 0 && footprint.spans > 0)
            misses->without[misses->groups++] = slopes_of(&footprint, &misses->steps);
    }
    for (size_t id = 0; id < ages->parts->len; id++)
        add_doubles(misses->touched_bytes, &g_array_index(ages->parts, struct touched_part, id),
                    sizeof misses->touched_bytes);
    return misses;
}

void miss_curve_free(MissCurve *misses)
{
    g_free(misses);
}

/* By the jackknife, and never less than that of counting. */
static double margin_at(const MissCurve *misses, double bytes)
{
    struct moments others = {0};
    for (size_t group = 0; group < misses->groups; group++)
        moments_add(&others, slope_at(&misses->without[group], bytes).misses);
    double spread = misses->groups > 1 ? student_t(INTERVAL_MISS, misses->groups - 1) *
                                             sqrt(others.squares * (1 - 1 / others.count))
                                       : 0;
    return fmax(spread, NORMAL_95 * slope_at(&misses->whole, bytes).error);
}

struct sized_misses misses_seen_in_cache(const MissCurve *misses, double cache_bytes)
{
    /* Spans of age tell sizes apart no better than this. */
    const double BLUR = 1.12;
    const struct slopes *whole = &misses->whole;
    double first_bytes = whole->at[0].bytes, last_bytes = whole->at[whole->count - 1].bytes,
           margin = margin_at(misses, cache_bytes);
    struct slope slope = slope_at(whole, cache_bytes),
                 larger = slope_at(whole, fmax(cache_bytes * BLUR, first_bytes)),
                 smaller = slope_at(whole, fmin(cache_bytes / BLUR, last_bytes));
    double below = hypot(margin, slope.misses - larger.misses),
           above = hypot(hypot(margin, UNSEEN_HITS * slope.one_hit), smaller.misses - slope.misses);
    bool before = cache_bytes < first_bytes;
    bool beyond = cache_bytes > whole->reached_bytes;
    return (struct sized_misses){cache_bytes,
                                 {slope.misses, beyond ? 0 : fdim(slope.misses, below),
                                  slope.misses + (before ? fmax(above, below) : above)},
                                 before || (beyond && cache_bytes < whole->resident_bytes)};
}

struct sized_misses misses_in_cache(const MissCurve *misses, double cache_bytes)
{
    struct sized_misses at = misses_seen_in_cache(misses, cache_bytes);
    if (misses->loses_lines && cache_bytes < misses->whole.resident_bytes)
        at.per_s.high = NAN;
    return at;
}

size_t miss_curve_sizes(const MissCurve *misses, double sizes[MOST_CURVE_SIZES])
{
    const double ASSUMED_PRIVATE_BYTES = 256 << 10, TIMES_THE_CACHE = 4;
    if (!misses)
        return 0;
    const PerfHeader__PirateSetup *pirates = misses->curve->header->p_setup;
    double private_bytes = (double)pirates->private_bytes / MAX(pirates->n_pirates, 1),
           bytes = exp2(floor(log2(fmax(private_bytes, ASSUMED_PRIVATE_BYTES))));
    size_t count = 0;
    for (sizes[count++] = bytes;
         bytes < TIMES_THE_CACHE * pirates->cache_size && count + 2 <= MOST_CURVE_SIZES;) {
        sizes[count++] = 1.5 * bytes;
        sizes[count++] = bytes *= 2;
    }
    return count;
}

/* Of the touches in the step that holds that size. */
static double share_of_part(const MissCurve *misses, uint32_t id, double cache_bytes, double *hits)
{
    const struct touched_part *part = &g_array_index(misses->ages->parts, struct touched_part, id);
    double reached_bytes = 0, share = NAN;
    *hits = 0;
    for (int step = 0, span = 0; step < misses->steps.count && reached_bytes < cache_bytes;
         step++) {
        double own = 0, named = 0, variance = 0;
        for (; span < misses->steps.end[step]; span++) {
            const struct growth *growth = &misses->footprint.in[span];
            reached_bytes += growth->bytes;
            if (!(misses->touched_bytes[span] > 0))
                continue;
            own += growth->bytes * part->bytes[span] / misses->touched_bytes[span];
            named += growth->bytes;
            variance += growth->variance;
        }
        if (named > 0) {
            share = own / named;
            *hits = named * named / fmax(variance, 1);
        }
    }
    return share;
}

struct sized_misses misses_of_part(const MissCurve *misses, uint32_t id, double cache_bytes)
{
    struct sized_misses all = misses_in_cache(misses, cache_bytes);
    double hits, share = share_of_part(misses, id, cache_bytes, &hits);
    /* Wilson's interval. */
    double prior = NORMAL_95 * NORMAL_95, middle = (share * hits + prior / 2) / (hits + prior),
           margin = NORMAL_95 * sqrt(share * (1 - share) * hits + prior / 4) / (hits + prior);
    all.per_s = (struct misses){share * all.per_s.value, fdim(middle, margin) * all.per_s.low,
                                (middle + margin) * all.per_s.high};
    return all;
}

size_t miss_curve_parts(const MissCurve *misses, uint32_t ids[MOST_CURVE_PARTS])
{
    const double LEAST_SHARE = 0.01;
    double sizes[MOST_CURVE_SIZES], sums[MOST_CURVE_PARTS], whole = 0, hits;
    size_t size_count = miss_curve_sizes(misses, sizes), count = 0;
    if (!misses)
        return 0;
    const GArray *names = misses->curve->tally->data_parts;
    for (size_t i = 0; i < size_count; i++)
        whole += slope_at(&misses->whole, sizes[i]).misses;
    for (uint32_t id = 0; id < MIN(misses->ages->parts->len, names->len); id++) {
        double sum = 0;
        for (size_t i = 0; i < size_count; i++)
            sum += slope_at(&misses->whole, sizes[i]).misses *
                   share_of_part(misses, id, sizes[i], &hits);
        if (!g_array_index(names, struct data_part, id).name || !(sum > LEAST_SHARE * whole) ||
            (count == MOST_CURVE_PARTS && sum <= sums[count - 1]))
            continue;
        size_t place = count < MOST_CURVE_PARTS ? count++ : count - 1;
        for (; place > 0 && sums[place - 1] < sum; place--) {
            sums[place] = sums[place - 1];
            ids[place] = ids[place - 1];
        }
        sums[place] = sum;
        ids[place] = id;
    }
    return count;
}
