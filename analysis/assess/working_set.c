#include "analysis/assess/working_set.h"

#include "analysis/assess/verdict.h"

#include <math.h>

/* The points, from the baseline on, at which it ran at full speed. Returns how many. */
static size_t find_unslowed(const Assessment *assessment, const struct point *unslowed[MAX_SIZES])
{
    /* A bound from above needs proof at each size. Past a knee, the best guess serves. */
    bool sensitive = assessment->verdict == VERDICT_SENSITIVE;
    const Finding *doubt = first_doubt(assessment);
    double most_bytes = doubt && !(sensitive && doubt->withholds == WITHHOLDS_ALL_CLEAR) ? 0
                        : sensitive ? assessment->likely_knee_bytes
                                    : assessment->safe_bytes;
    size_t count = 0;
    EACH_POINT (point, assessment->curve)
        if (isfinite(point->target.bytes) &&
            (is_baseline(point->condition) ||
             (point_counts(point) && point_taken_bytes(point) <= most_bytes &&
              point->slowdown.value < NOTICEABLE_SLOWDOWN)))
            unslowed[count++] = point;
    return count;
}

/* The least of several noisy figures would be too low, so the last is pooled with those before it
 * that are not surely greater. */
static struct occupancy least_held(const Tally *tally, const struct point *const *unslowed,
                                   size_t count)
{
    struct occupancy_sums sums = {0};
    struct occupancy pooled = {NAN, NAN, NAN};
    while (count > 0 && !occupancy_is_surely_less(pooled, unslowed[count - 1]->target)) {
        occupancy_pool(&sums, &unslowed[--count]->totals->occupancy);
        pooled = occupancy_estimate(&sums, &tally->occupancy);
    }
    return pooled;
}

/* With nothing to tell its speed by, only the baseline bounds its need. A long stay there shows
 * whether short visits gave it time to fill the cache again. */
static struct occupancy held_at_baseline(const Tally *tally)
{
    struct occupancy_sums sums = telling_totals(tally->visits->at[0])->occupancy;
    struct occupancy lingering = occupancy_estimate(&tally->visits->lingering, &tally->occupancy);
    occupancy_pool(&sums, &tally->whole_runs->at[0]->later.occupancy);
    if (occupancy_is_surely_less(occupancy_estimate(&sums, &tally->occupancy), lingering))
        return lingering;
    occupancy_pool(&sums, &tally->visits->lingering);
    return occupancy_estimate(&sums, &tally->occupancy);
}

/* One that has outgrown the cache has a little of much. */
static bool held_all_that_it_used(struct occupancy held)
{
    const double NEARLY_ALL = 0.85;
    return held.reused_bytes >= NEARLY_ALL * held.used_bytes && held.used_bytes > 0;
}

static bool seems_to_fit(const Curve *curve)
{
    /* On a crowded host, a program that finds no room in the shared cache still fills its own. */
    const double FAR_FROM_FULL = 0.25;
    const struct point *baseline = curve_point_at(curve, 0);
    double private_bytes = curve->tally->occupancy.private_bytes;
    double little_bytes = fmin(NEGLIGIBLE_SHARE * curve->header->p_setup->cache_size,
                               private_bytes > 0 ? FAR_FROM_FULL * private_bytes : INFINITY);
    return baseline && (held_all_that_it_used(baseline->target) ||
                        baseline->target.high_bytes - baseline->target.unseen_bytes < little_bytes);
}

/* One that is far short of cache may lose more unslowed, so this outweighs any sign of enough. */
static bool is_starved(const Assessment *assessment)
{
    return assessment->miss_shape.appetite == APPETITE_STARVED;
}

/* Whether there is a sign that the baseline gave it all that it could use. */
static bool had_enough(const Assessment *assessment, struct occupancy least)
{
    const struct point *baseline = curve_point_at(assessment->curve, 0);
    bool lost_some_unharmed = occupancy_is_surely_less(least, baseline->target);
    bool had_room_to_spare = assessment->safe_bytes >= least.bytes;
    return !is_starved(assessment) &&
           (held_all_that_it_used(baseline->target) || lost_some_unharmed || had_room_to_spare);
}

/* The moments that were seen may be of another process than those that do the work. */
bool is_mostly_unseen(const Curve *curve)
{
    return 2 * curve->tally->occupancy.unseen_samples > curve->tally->occupancy.samples;
}

bool held_too_little_to_lose(const Curve *curve)
{
    const double FAR_UNDER = 0.25;
    const struct point *baseline = curve_point_at(curve, 0), *worst = curve_worst_point(curve);
    struct occupancy burst =
        hungriest_burst(&curve->tally->visits->stretches, &curve->tally->occupancy);
    return baseline && worst && worst->slowdown_low > NOTICEABLE_SLOWDOWN &&
           fmax(baseline->target.high_bytes, burst.high_bytes) <
               FAR_UNDER * curve->tally->occupancy.private_bytes;
}

bool may_have_missed_a_phase(const Assessment *assessment)
{
    return !all_show_a_slowdown(assessment->curve) && seems_to_fit(assessment->curve) &&
           assessment->curve->short_phases.chance_unseen > INTERVAL_MISS / 2;
}

struct working_set find_working_set(const Assessment *assessment)
{
    const double ROUNDING = 0.97; /* a hair over a way asks for no further one */
    const double WORTH_SAYING = 1.5, TELLING_BOUND = 0.25, WIDEST_BOUND = 1.5;
    const Curve *curve = assessment->curve;
    const PerfHeader__PirateSetup *cache = curve->header->p_setup;
    const struct point *unslowed[MAX_SIZES];
    size_t count = find_unslowed(assessment, unslowed);
    struct occupancy mean =
        count > 1 ? least_held(curve->tally, unslowed, count) : held_at_baseline(curve->tally);
    /* The mean over its phases would be too little for one of them. But nothing shows that the
     * phase needed all that it held. */
    const struct stretches *stretches = &curve->tally->visits->stretches;
    struct occupancy phase = hungriest_phase(stretches, &curve->tally->occupancy),
                     burst = hungriest_burst(stretches, &curve->tally->occupancy);
    bool of_a_burst = burst.low_bytes > fmax(mean.high_bytes, phase.high_bytes);
    phase = of_a_burst ? burst : phase;
    struct working_set need = {BOUND_AT_MOST, phase.bytes > mean.bytes ? phase : mean, NAN,
                               of_a_burst || phase.bytes > WORTH_SAYING * mean.bytes};
    /* An interval that is too wide for a figure may still bound the need. */
    bool sensitive = assessment->verdict == VERDICT_SENSITIVE,
         narrow = occupancy_is_useful(need.held, cache->cache_size);
    double highest_bound = sensitive ? WIDEST_BOUND * need.held.bytes + need.held.unseen_bytes
                                     : TELLING_BOUND * cache->cache_size;
    if ((!narrow && !(need.held.high_bytes < highest_bound)) || is_mostly_unseen(curve) ||
        held_too_little_to_lose(curve) || (!need.of_a_phase && may_have_missed_a_phase(assessment)))
        return (struct working_set){BOUND_UNKNOWN, {NAN, NAN, NAN}, NAN};
    need.held.bytes += need.held.unseen_bytes;
    if (sensitive && !need.of_a_phase)
        need.bound = !had_enough(assessment, mean) ? BOUND_AT_LEAST
                     : narrow                      ? BOUND_MEASURED
                                                   : BOUND_AT_MOST;
    if (of_a_burst && !held_all_that_it_used(burst))
        need.bound = BOUND_AT_LEAST;
    /* One that does not fit fills its private cache, whether or not the probes saw into that. */
    if (need.bound == BOUND_AT_MOST && !seems_to_fit(curve))
        need.held.high_bytes =
            fmax(need.held.high_bytes,
                 fmin(curve->tally->occupancy.private_bytes, curve->peak_rss_bytes));
    if (cache->ways && cache->way_size)
        need.ways = fmax(1, ceil(ROUNDING * working_set_bytes(&need) / cache->way_size));
    return need;
}

double working_set_bytes(const struct working_set *working_set)
{
    bool from_above = working_set->bound == BOUND_AT_MOST || occupancy_is_vague(working_set->held);
    return from_above ? working_set->held.high_bytes : working_set->held.bytes;
}

bool is_seen_to_fit(const Assessment *assessment)
{
    /* What may lie unseen in the private cache has been added to the figure. */
    struct occupancy held = assessment->working_set.held;
    held.bytes -= held.unseen_bytes;
    return occupancy_is_useful(held, assessment->curve->header->p_setup->cache_size) &&
           seems_to_fit(assessment->curve);
}

bool may_need_more(const Assessment *assessment)
{
    enum bound bound = assessment->working_set.bound;
    const struct point *baseline = curve_point_at(assessment->curve, 0);
    bool lost_some_unharmed =
        assessment->verdict == VERDICT_INSENSITIVE &&
        occupancy_is_surely_less(curve_held_when_pressed(assessment->curve), baseline->target);
    return bound == BOUND_AT_LEAST || is_starved(assessment) ||
           (bound == BOUND_AT_MOST && !lost_some_unharmed && !is_seen_to_fit(assessment));
}

const char *bound_name(enum bound bound)
{
    static const char *const names[] = {"unknown", "measured", "at_most", "at_least"};
    return names[bound];
}

struct short_text working_set_text(const struct working_set *working_set)
{
    static const char *const words[] = {"unknown", "about ", "at most ", "at least "};
    struct short_text result;

    g_snprintf(
        result.text, sizeof result.text, "%s%s", words[working_set->bound],
        working_set->bound == BOUND_UNKNOWN ? "" : text_bytes(working_set_bytes(working_set)).text);
    return result;
}
