#include "analysis/assess/verdict.h"

#include "analysis/assess/response_change.h"

#include <math.h>

/* The hardest point is judged as if it stood alone, so that measuring more sizes never weakens a
 * verdict. Each of the others gets its share of the chance to be wrong. */
static double miss_at(const struct point *judged, struct points points)
{
    size_t count = 0;
    EACH_OF (point, points)
        count += point_counts(point);
    return judged == hardest_point(points) ? INTERVAL_MISS : INTERVAL_MISS / (double)count;
}

const struct point *surely_slowed_point(struct points points)
{
    const struct point *highest = NULL;
    double level = NOTICEABLE_SLOWDOWN;
    EACH_OF (point, points) {
        double bound =
            point_counts(point) ? slowdown_bound(point->slowdown, miss_at(point, points), -1) : NAN;
        if (bound > level) {
            highest = point;
            level = bound;
        }
    }
    return highest;
}

struct point telling_point(struct points points)
{
    const struct point *slowed = surely_slowed_point(points);
    struct point told = *hardest_point(points);
    double least = slowdown_bound(slowed->slowdown, miss_at(slowed, points), -1);
    if (least > told.slowdown_high)
        return *slowed;
    told.slowdown_low = least;
    told.slowdown.value = fmax(told.slowdown.value, least);
    return told;
}

/* Its place is only a guess before the first point, and after one so rough that it may be as slow
 * as a surely slowed one. The next point that is surely past 5% then bounds it. */
static void bound_rough_knee(Assessment *assessment, const struct point *sure)
{
    struct points sizes = curve_points_of(assessment->curve, PRESSURE_CACHE);
    bool is_guess = true;
    EACH_OF (point, sizes) {
        if (!point_counts(point))
            continue;
        if (point_taken_bytes(point) < assessment->knee_bytes) {
            is_guess = sure && point->slowdown_high > sure->slowdown.value;
        } else if (!is_guess) {
            return;
        } else if (point->slowdown_low > NOTICEABLE_SLOWDOWN || surely_rose_at(sizes, point)) {
            assessment->knee_bytes = point_taken_bytes(point);
            assessment->knee_is_bound = true;
            return;
        }
    }
}

static void find_knee(Assessment *assessment)
{
    const Curve *curve = assessment->curve;
    double bytes = 0, slowdown = 1;
    const struct point *sure = surely_slowed_point(curve_points_of(curve, PRESSURE_CACHE));
    bool safe = !curve_speed_up(curve);
    assessment->safe_bytes = 0;
    EACH_POINT (point, curve) {
        if (!point_counts(point))
            continue;
        bool rose = surely_rose_at(curve_points_of(curve, PRESSURE_CACHE), point);
        double taken = point_taken_bytes(point),
               value = fmax(point->slowdown.value, rose ? NOTICEABLE_SLOWDOWN : 0);
        safe = safe && !rose &&
               (point->slowdown_high < NOTICEABLE_SLOWDOWN ||
                assessment->verdict == VERDICT_INSENSITIVE);
        if (safe)
            assessment->safe_bytes = taken;
        /* The last crossing before a sure slowdown: a lone high point further left is noise. */
        if (value >= NOTICEABLE_SLOWDOWN && slowdown < NOTICEABLE_SLOWDOWN &&
            (!sure || point <= sure))
            assessment->knee_bytes =
                curve_is_sparse(curve)
                    ? taken
                    : round(bytes + (taken - bytes) * (NOTICEABLE_SLOWDOWN - slowdown) /
                                        (value - slowdown));
        bytes = taken;
        slowdown = value;
    }
    if (assessment->verdict != VERDICT_SENSITIVE || curve_speed_up(curve))
        assessment->knee_bytes = NAN;
    assessment->likely_knee_bytes = assessment->knee_bytes;
    if (isfinite(assessment->knee_bytes))
        bound_rough_knee(assessment, sure);
}

const struct point *maybe_slowed_point(struct points points)
{
    const struct point *largest = hardest_point(points);
    EACH_OF (point, points)
        if ((point->fault == FINDING_LOST_CACHE && point->slowdown_low > NOTICEABLE_SLOWDOWN) ||
            (point_counts(point) && point->slowdown_high >= NOTICEABLE_SLOWDOWN &&
             point->slowdown_low > largest->slowdown_high))
            return point;
    return largest && largest->slowdown_high >= NOTICEABLE_SLOWDOWN ? largest : NULL;
}

bool all_are_slowed(const Curve *curve)
{
    struct points groups[MAX_GROUPS];
    bool slowed = true;
    for (size_t count = curve_groups(curve, groups); count > 0;)
        slowed &= surely_slowed_point(groups[--count]) != NULL;
    return slowed;
}

bool all_show_a_slowdown(const Curve *curve)
{
    struct points groups[MAX_GROUPS];
    bool shows = true;
    for (size_t i = 0, count = curve_groups(curve, groups); i < count; i++) {
        const struct point *hardest = hardest_point(groups[i]);
        shows &= surely_slowed_point(groups[i]) || (hardest && point_shows_a_slowdown(hardest));
    }
    return shows;
}

static bool unasked_bandit_may_read_low(const Curve *curve)
{
    bool baseline_has_traffic =
        curve->header->p_setup->baseline_bytes && !curve->quiet_baseline.samples;
    return baseline_has_traffic || curve->clock != CLOCK_PASSED;
}

enum verdict verdict_on(const Assessment *assessment, struct points points)
{
    const struct point *hardest = hardest_point(points);
    if (!assessment->usable || !hardest)
        return VERDICT_INCONCLUSIVE;
    if (surely_slowed_point(points) || sure_rise(points).point)
        return VERDICT_SENSITIVE;
    const Curve *curve = assessment->curve;
    bool unproven = first_doubt(assessment) || curve_only_shows_slowdowns(curve) ||
                    (!curve_was_asked_for(curve, hardest) && unasked_bandit_may_read_low(curve));
    return maybe_slowed_point(points) || unproven ? VERDICT_INCONCLUSIVE : VERDICT_INSENSITIVE;
}

/* For each nanosecond that the baseline takes; NAN where misses are not known. */
static struct misses misses_added_at(const Curve *curve, const struct point *slowed)
{
    const struct point *baseline = curve_point_at(curve, 0);
    struct misses after = misses_per_cpu_ns(&slowed->totals->touches, true);
    return misses_added(misses_per_cpu_ns(&baseline->totals->touches, true),
                        misses_times(after, slowed->slowdown.value));
}

/* The pirates miss now and then, and make other tenants miss. That slows a little a program which
 * waits for memory, though no cache would help it. It then has no more misses for the same work. */
static enum traffic weigh_traffic(const Assessment *assessment, const struct point *slowed)
{
    const double LITTLE_OF_IT = 0.25;
    const Curve *curve = assessment->curve;
    const PerfHeader__PirateSetup *pirates = curve->header->p_setup;
    struct misses added = misses_added_at(curve, slowed);
    struct points rates = curve_points_of(curve, PRESSURE_BANDWIDTH);
    bool bandits_slow_it_less =
        hardest_point(rates) &&
        (rates.end[-1].slowdown_high < slowed->slowdown_low || !maybe_slowed_point(rates));
    if (added.low > 0 || bandits_slow_it_less || !(curve->peak_rss_bytes > pirates->cache_size))
        return TRAFFIC_RULED_OUT;
    /* Probes do not see the kernel's misses. */
    double most_by_cache =
        fmax(added.high, 0) * pirates->miss_ns + curve->series->kernel_ns / curve->series->cpu_ns;
    bool no_more_misses = most_by_cache < LITTLE_OF_IT * (slowed->slowdown_low - 1);
    return isfinite(added.high) && no_more_misses ? TRAFFIC_SHOWN : TRAFFIC_POSSIBLE;
}

static enum limit_found find_limit(const Assessment *assessment)
{
    enum verdict bandwidth =
        verdict_on(assessment, curve_points_of(assessment->curve, PRESSURE_BANDWIDTH));
    bool cache = assessment->verdict == VERDICT_SENSITIVE && !assessment->traffic;
    if (bandwidth == VERDICT_SENSITIVE)
        return cache ? LIMITED_BOTH : LIMITED_BANDWIDTH;
    if (bandwidth == VERDICT_INSENSITIVE && assessment->verdict == VERDICT_INSENSITIVE)
        return LIMITED_NEITHER;
    return cache ? LIMITED_CACHE : LIMITED_UNKNOWN;
}

void reach_verdict(Assessment *assessment)
{
    struct points sizes = curve_points_of(assessment->curve, PRESSURE_CACHE);
    assessment->safe_bytes = assessment->knee_bytes = assessment->likely_knee_bytes = NAN;
    assessment->verdict = verdict_on(assessment, sizes);
    if (assessment->verdict == VERDICT_SENSITIVE && surely_slowed_point(sizes))
        assessment->traffic = weigh_traffic(assessment, surely_slowed_point(sizes));
    if (assessment->traffic == TRAFFIC_SHOWN)
        assessment->verdict = VERDICT_INCONCLUSIVE;
    if (assessment->verdict || (assessment->usable && maybe_slowed_point(sizes)))
        find_knee(assessment);
    assessment->limited_by = find_limit(assessment);
}

bool is_decided(const Assessment *assessment)
{
    struct points groups[MAX_GROUPS];
    bool decided = true;
    for (size_t i = 0, count = curve_groups(assessment->curve, groups); i < count; i++)
        decided &= verdict_on(assessment, groups[i]) != VERDICT_INCONCLUSIVE ||
                   (groups[i].begin < groups[i].end && neighbour_let_down(groups[i].begin));
    return decided;
}

/* One rough run may be faster by chance. Later visits get longer to settle, and once that holds,
 * enough of them replace the first. */
bool doubt_may_pass(const Finding *doubt, const Curve *curve)
{
    bool early = curve->runs < RUNS_TO_JUDGE_BY;
    return (doubt->kind == FINDING_FASTER && early) ||
           (doubt->kind == FINDING_UNSETTLED && (early || curve->settling != SETTLING_FAILS));
}

static bool bars_an_all_clear_for_good(const Finding *finding, const Curve *curve)
{
    switch (finding->kind) {
    case FINDING_SIZE_IN_DOUBT:
    case FINDING_STARVED:
    case FINDING_OTHER_THREADS:
    case FINDING_FASTER:
    case FINDING_HUNGRY_PHASE:
    case FINDING_LITTLE_TAKEN:
    case FINDING_CLOCK_TEST_STARVED:
        return !doubt_may_pass(finding, curve);
    default:
        return false;
    }
}

bool more_samples_could_decide(const Assessment *assessment)
{
    bool unsure = false, unproven = false, unprovable = false;
    EACH_FINDING (finding, assessment->findings) {
        if (finding->withholds > WITHHOLDS_ALL_CLEAR && finding->kind != FINDING_FASTER &&
            !doubt_may_pass(finding, assessment->curve))
            return false;
        unprovable |= bars_an_all_clear_for_good(finding, assessment->curve);
    }
    struct points groups[MAX_GROUPS];
    for (size_t i = 0, count = curve_groups(assessment->curve, groups); i < count; i++)
        if (hardest_point(groups[i]) && verdict_on(assessment, groups[i]) != VERDICT_SENSITIVE) {
            const struct point *point = maybe_slowed_point(groups[i]);
            unsure |= point && point_counts(point);
            unproven |= !point && first_doubt(assessment);
        }
    return unsure || (unproven && !unprovable);
}
