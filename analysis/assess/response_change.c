#include "analysis/assess/response_change.h"

#include <math.h>

/* Each percentile of each point gets its share of the chance to be wrong. */
static double least_ratio(struct points points, const struct point *point, size_t percentile)
{
    size_t tests = 0;
    EACH_OF (each, points)
        tests += point_counts(each) ? PERCENTILES : 0;
    const struct response_ratio *ratio = &point->response.ratios[percentile];
    return point_counts(point) && isfinite(ratio->value)
               ? slowdown_bound(ratio->estimate, INTERVAL_MISS / (double)MAX(tests, 1), -1)
               : NAN;
}

struct response_change sure_rise(struct points points)
{
    struct response_change found = {0};
    double surest = NOTICEABLE_SLOWDOWN;
    for (size_t percentile = PERCENTILES; !found.point && percentile-- > 0;)
        EACH_OF (point, points) {
            double least = least_ratio(points, point, percentile);
            if (least > surest) {
                found = (struct response_change){point, percentile};
                surest = least;
            }
        }
    return found;
}

bool surely_rose_at(struct points points, const struct point *point)
{
    bool rose = false;
    for (size_t percentile = 0; percentile < PERCENTILES; percentile++)
        rose |= least_ratio(points, point, percentile) > NOTICEABLE_SLOWDOWN;
    return rose;
}

struct response_change telling_change(const Curve *curve)
{
    struct points groups[MAX_GROUPS];
    struct response_change found = {0};
    for (size_t i = 0, count = curve_groups(curve, groups); i < count && !found.point; i++)
        found = sure_rise(groups[i]);
    for (size_t percentile = PERCENTILES; !found.point && percentile-- > 0;)
        EACH_OF (point, curve_all_points(curve))
            if (point_is_trusted(point) && isfinite(point->response.ratios[percentile].value))
                found = (struct response_change){point, percentile};
    return found;
}

char *response_change_text(const Curve *curve, struct response_change change)
{
    const struct response_ratio *ratio = &change.point->response.ratios[change.percentile];
    g_autofree char *when = point_circumstance(curve->header, change.point);
    return g_strdup_printf("its %s is %s at the baseline, and %.2f times that (%.2f to %.2f) %s",
                           PERCENTILE_NAMES[change.percentile],
                           text_duration(curve_baseline_for(curve, change.point->condition.kind)
                                             ->response.at[change.percentile]
                                             .ns)
                               .text,
                           ratio->value, ratio->low, ratio->high, when);
}
