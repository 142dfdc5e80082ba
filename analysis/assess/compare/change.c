#include "analysis/assess/compare/change.h"

#include "base/statistics.h"

#include <math.h>

/* Half of it lies on the side of a rise, so at most one comparison in 200 cries wolf. */
static const double FALSE_ALARM = 0.01;
static const double ORDER_SUSPICION = 0.05;

static struct moments finite_moments(const double *values, size_t count)
{
    struct moments moments = {0};
    for (size_t i = 0; i < count; i++)
        if (isfinite(values[i]))
            moments_add(&moments, values[i]);
    return moments;
}

struct slowdown mean_of_logs(const struct moments *logs)
{
    return (struct slowdown){exp(logs->mean), sqrt(moments_variance(logs) / logs->count),
                             (size_t)logs->count};
}

struct slowdown baseline_cost_of(const Curve *curve)
{
    const double DEVIATIONS_IN_SPREAD = 1.28; /* from the middle to the 90th percentile */
    size_t blocks = curve->estimate.at[0].blocks;
    return (struct slowdown){
        curve->estimate.baseline_cost,
        curve->estimate.baseline_spread / DEVIATIONS_IN_SPREAD / sqrt((double)blocks), blocks};
}

/* Welch's ratio of two independent slowdowns. */
static struct slowdown divide(struct slowdown above, struct slowdown below)
{
    double a = pow(above.log_error, 2), b = pow(below.log_error, 2);
    double degrees =
        pow(a + b, 2) / (a * a / (double)(above.blocks - 1) + b * b / (double)(below.blocks - 1));
    return (struct slowdown){above.value / below.value, sqrt(a + b),
                             1 + (isfinite(degrees) ? (size_t)fmax(degrees, 1) : 1)};
}

static bool compare_pairs(const struct runs_at_size sides[SIDE_COUNT], struct change *change)
{
    struct moments all = {0}, by_order[2] = {{0}}, each[SIDE_COUNT] = {{0}};
    for (size_t i = 0; i < MIN(sides[0].count, sides[1].count); i++) {
        double step = sides[CANDIDATE_SIDE].log_slowdown[i] - sides[BASELINE_SIDE].log_slowdown[i];
        if (!isfinite(step))
            continue;
        moments_add(&all, step);
        moments_add(&by_order[sides[0].began_ns[i] < sides[1].began_ns[i]], step);
        for (enum side side = 0; side < SIDE_COUNT; side++)
            moments_add(&each[side], sides[side].log_slowdown[i]);
    }
    if (all.count < 2)
        return false;
    for (enum side side = 0; side < SIDE_COUNT; side++)
        change->slowdown[side] = exp(each[side].mean);
    change->ratio = mean_of_logs(&all);
    change->ratio_without_order = change->ratio.value;
    change->spread_known = true;
    if (by_order[0].count < 2 || by_order[1].count < 2)
        return true;
    struct slowdown gap = divide(mean_of_logs(&by_order[0]), mean_of_logs(&by_order[1]));
    if (slowdown_bound(gap, ORDER_SUSPICION, -1) > 1 ||
        slowdown_bound(gap, ORDER_SUSPICION, +1) < 1)
        change->ratio_without_order = exp(fmin(by_order[0].mean, by_order[1].mean));
    return true;
}

/* The slope of log slowdown over runs, common to both sides; 0 unless it stands out. */
static double trend_per_run(const struct runs_at_size sides[SIDE_COUNT])
{
    double xx = 0, xy = 0, yy = 0, degrees = -1;
    for (const struct runs_at_size *side = sides; side < sides + SIDE_COUNT; side++) {
        struct moments order = {0}, logs = finite_moments(side->log_slowdown, side->count);
        for (size_t i = 0; i < side->count; i++)
            if (isfinite(side->log_slowdown[i]))
                moments_add(&order, (double)i);
        for (size_t i = 0; i < side->count; i++)
            if (isfinite(side->log_slowdown[i]))
                xy += ((double)i - order.mean) * (side->log_slowdown[i] - logs.mean);
        xx += order.squares;
        yy += logs.squares;
        degrees += fmax(order.count - 1, 0);
    }
    if (degrees < 1)
        return 0;
    double slope = xy / xx, error = sqrt(fmax(yy - slope * xy, 0) / degrees / xx);
    return fabs(slope) > student_t(ORDER_SUSPICION, (size_t)degrees) * error ? slope : 0;
}

struct change estimate_change(const struct runs_at_size sides[SIDE_COUNT], bool alternated,
                              enum side later)
{
    struct change change = {.point = sides[0].point, .spread_known = true};
    if (alternated && compare_pairs(sides, &change))
        return change;
    struct slowdown each[SIDE_COUNT];
    bool repeated[SIDE_COUNT];
    double deviation = 0;
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        struct moments logs = finite_moments(sides[side].log_slowdown, sides[side].count);
        repeated[side] = logs.count >= 2;
        each[side] = repeated[side] ? mean_of_logs(&logs) : sides[side].point->slowdown;
        change.slowdown[side] = each[side].value;
        change.spread_known &= repeated[side];
        deviation = fmax(deviation, sqrt(moments_variance(&logs)));
    }
    /* A lone run is taken to vary as the other side's do. */
    for (enum side side = 0; side < SIDE_COUNT; side++)
        if (!repeated[side])
            each[side].log_error = fmax(each[side].log_error, deviation);
    change.ratio = divide(each[CANDIDATE_SIDE], each[BASELINE_SIDE]);
    double runs_apart = (double)(sides[0].count + sides[1].count) / 2;
    double drift = trend_per_run(sides) * (later == CANDIDATE_SIDE ? runs_apart : -runs_apart);
    change.ratio_without_order = change.ratio.value / exp(fmax(drift, 0));
    return change;
}

/* Few runs make the strict margin so wide that it would pass nearly any rise. */
static bool is_unsure(struct slowdown rise, double threshold)
{
    enum { FEWEST_RUNS = 4 };
    return rise.blocks < FEWEST_RUNS || slowdown_bound(rise, INTERVAL_MISS, -1) > 1 + threshold;
}

void judge_change(struct change *change, double threshold, size_t tests)
{
    double miss = FALSE_ALARM / (double)tests, ratio = change->ratio.value;
    double margin = ratio / slowdown_bound(change->ratio, miss, -1);
    bool by_order = change->ratio_without_order < ratio &&
                    change->ratio_without_order <= fmax(1 + threshold, sqrt(margin));
    if (ratio > 1 + threshold && by_order)
        change->finding = CHANGE_BY_ORDER;
    else if (ratio > 1 + threshold && ratio > margin)
        change->finding = CHANGE_RISE;
    else if (ratio > 1 + threshold && is_unsure(change->ratio, threshold))
        change->finding = CHANGE_UNSURE;
    else if (1 / ratio > 1 + threshold && 1 / ratio > margin)
        change->finding = CHANGE_FALL;
}

const struct change *most_telling_change(const struct change *changes, size_t count)
{
    static const int gravity[] = {
        [CHANGE_FALL] = 1, [CHANGE_BY_ORDER] = 2, [CHANGE_UNSURE] = 3, [CHANGE_RISE] = 4};
    const struct change *telling = changes;
    for (const struct change *change = telling; change < changes + count; change++)
        if (gravity[change->finding] > gravity[telling->finding] ||
            (change->finding == telling->finding &&
             fabs(log(change->ratio.value)) > fabs(log(telling->ratio.value))))
            telling = change;
    return count ? telling : NULL;
}
