#include "analysis/assess/verdict.h"

#include <math.h>

/* Each of several points gets its share of the chance to be wrong. */
static double miss_per_point(const Curve *curve)
{
    size_t count = 0;
    EACH_POINT (point, curve)
        count += point_counts(point);
    return INTERVAL_MISS / (double)MAX(count, 1);
}

const struct point *surely_slowed_point(const Curve *curve)
{
    const struct point *highest = NULL;
    double miss = miss_per_point(curve), level = NOTICEABLE_SLOWDOWN;
    EACH_POINT (point, curve) {
        double bound = point_counts(point) ? slowdown_bound(point->slowdown, miss, -1) : NAN;
        if (bound > level) {
            highest = point;
            level = bound;
        }
    }
    return highest;
}

static void find_knee(Assessment *assessment)
{
    const Curve *curve = assessment->curve;
    double bytes = 0, slowdown = 1;
    bool safe = !curve_speed_up(curve);
    assessment->safe_bytes = 0;
    EACH_POINT (point, curve) {
        if (!point_counts(point))
            continue;
        double taken = point_taken_bytes(point), value = point->slowdown.value;
        safe = safe && (point->slowdown_high < NOTICEABLE_SLOWDOWN ||
                        assessment->verdict == VERDICT_INSENSITIVE);
        if (safe)
            assessment->safe_bytes = taken;
        /* The last crossing: a lone high point further left is noise, not a knee. */
        if (value >= NOTICEABLE_SLOWDOWN && slowdown < NOTICEABLE_SLOWDOWN)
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
}

static const struct point *largest_point(const Curve *curve)
{
    const struct point *largest = NULL;
    EACH_POINT (point, curve)
        if (point_counts(point) &&
            (!largest || point_taken_bytes(point) >= point_taken_bytes(largest)))
            largest = point;
    return largest;
}

const struct point *maybe_slowed_point(const Curve *curve)
{
    const struct point *largest = largest_point(curve);
    EACH_POINT (point, curve)
        if (point_counts(point) && point->slowdown_high >= NOTICEABLE_SLOWDOWN &&
            point->slowdown_low > largest->slowdown_high)
            return point;
    return largest && largest->slowdown_high >= NOTICEABLE_SLOWDOWN ? largest : NULL;
}

void reach_verdict(Assessment *assessment)
{
    const Curve *curve = assessment->curve;
    assessment->safe_bytes = assessment->knee_bytes = NAN;
    if (!assessment->usable)
        return;
    if (surely_slowed_point(curve))
        assessment->verdict = VERDICT_SENSITIVE;
    else if (!maybe_slowed_point(curve) && first_doubt(assessment))
        return;
    else if (!maybe_slowed_point(curve))
        assessment->verdict = VERDICT_INSENSITIVE;
    find_knee(assessment);
}
