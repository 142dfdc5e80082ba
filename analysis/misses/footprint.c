#include "analysis/misses/footprint.h"

#include "base/statistics.h"

#include <math.h>

static double span_ns(int span)
{
    return span_end_ns(span) - span_end_ns(span - 1);
}

static struct age_group pool_groups(const struct ages *ages, int left_out)
{
    struct age_group all = {0};
    for (int group = 0; group < AGE_GROUPS; group++)
        if (group != left_out)
            add_doubles(&all, &ages->groups[group], sizeof all);
    return all;
}

/* Each span takes its share of what is still untouched. */
struct footprint footprint_of(const struct ages *ages, const double speed[AGE_SPANS], int left_out)
{
    struct age_group all = pool_groups(ages, left_out);
    struct footprint footprint = {.resident_bytes = all.resident_bytes / all.elapsed_ns};
    double untouched_bytes = footprint.resident_bytes;
    for (int span = 0; span < AGE_SPANS && untouched_bytes > 0; span++) {
        /* Probes that are further apart than a span is long pass over some spans. */
        int seen = span;
        while (seen >= SHORT_SPANS && seen < AGE_SPANS - 1 && !(all.at[seen].exposure > 0))
            seen++;
        const struct age_sums *sums = &all.at[seen];
        if (!(sums->exposure > 0))
            break;
        double share = CLAMP(sums->touched_bytes / sums->waiting_bytes, 0, 1),
               probes = span_ns(span) * sums->waiting_bytes / sums->exposure,
               bytes = untouched_bytes * (1 - pow(1 - share, probes)),
               scale = untouched_bytes * probes / sums->waiting_bytes;
        footprint.in[footprint.spans++] = (struct growth){
            bytes, span_ns(span) * speed[seen], scale * scale * sums->touched_squares * (1 - share),
            fmin(scale * sums->coarsest_squares / sums->waiting_bytes, untouched_bytes)};
        untouched_bytes -= bytes;
    }
    return footprint;
}

static struct growth growth_over(const struct footprint *footprint, int first, int end)
{
    struct growth sum = {0};
    for (int span = first; span < MIN(end, footprint->spans); span++)
        add_doubles(&sum, &footprint->in[span], sizeof sum);
    sum.one_hit_bytes /= MAX(end - first, 1);
    return sum;
}

struct steps steps_for(const struct footprint *footprint)
{
    const double ENOUGH_HITS = 200, MOST_SPANS = 3; /* a doubling of age */
    struct steps steps = {0};
    for (int first = 0, end = 1; end <= footprint->spans; end++) {
        struct growth sum = growth_over(footprint, first, end);
        if (end <= SHORT_SPANS || end == footprint->spans || end - first == MOST_SPANS ||
            sum.bytes * sum.bytes > ENOUGH_HITS * sum.variance)
            first = steps.end[steps.count++] = end;
    }
    return steps;
}

static struct slope slope_over(struct growth growth)
{
    double scale = 1e9 / PROBED_LINE_BYTES / growth.ns;
    return (struct slope){0, scale * growth.bytes, scale * sqrt(growth.variance),
                          scale * growth.one_hit_bytes};
}

/* A larger cache cannot miss more, so a step that is steeper than the one before is pooled with it.
 */
static void level_rises(const struct footprint *footprint, const struct steps *steps,
                        struct slopes *slopes)
{
    int first_step[AGE_SPANS];
    for (int step = 0; step < slopes->count; step++) {
        int first = step;
        struct slope slope;
        for (;; first = first_step[first - 1]) {
            slope = slope_over(
                growth_over(footprint, first ? steps->end[first - 1] : 0, steps->end[step]));
            if (first == 0 || slope.misses <= slopes->at[first - 1].misses)
                break;
        }
        first_step[step] = first;
        for (int each = first; each <= step; each++)
            slopes->at[each] = slope;
    }
}

/* The log of how far the slope falls within a step, going by the next. */
static double fall_within(struct growth step, double misses, struct growth next, double next_misses)
{
    const double LEAST = 1e-3, MOST = 3;
    double fall = log(misses / next_misses) * 2 * step.ns / (step.ns + next.ns);
    return fmin(fmax(fall, LEAST), MOST);
}

struct slopes slopes_of(const struct footprint *footprint, const struct steps *steps)
{
    struct slopes slopes = {.resident_bytes = footprint->resident_bytes};
    struct growth growths[AGE_SPANS + 1] = {0};
    for (int first = 0; slopes.count < steps->count && first < footprint->spans; slopes.count++) {
        growths[slopes.count] = growth_over(footprint, first, steps->end[slopes.count]);
        first = steps->end[slopes.count];
    }
    level_rises(footprint, steps, &slopes);
    for (int step = 0; step < slopes.count; step++) {
        struct slope *slope = &slopes.at[step];
        double fall = fall_within(growths[step], slope->misses, growths[step + 1],
                                  slopes.at[MIN(step + 1, slopes.count - 1)].misses);
        /* A step's slope is a mean over its time, so it belongs at the footprint's mean. */
        slope->bytes = slopes.reached_bytes + growths[step].bytes * (-1 / expm1(-fall) - 1 / fall);
        slopes.reached_bytes += growths[step].bytes;
        if (step == 0)
            slopes.misses_at_zero = slope->misses * -fall / expm1(-fall);
    }
    return slopes;
}

struct slope slope_at(const struct slopes *slopes, double bytes)
{
    if (slopes->count == 0)
        return (struct slope){bytes, NAN, NAN, NAN};
    int next = 0;
    while (next < slopes->count && slopes->at[next].bytes <= bytes)
        next++;
    struct slope left = slopes->at[MAX(next - 1, 0)],
                 right = slopes->at[MIN(next, slopes->count - 1)];
    if (next == 0) {
        left.bytes = 0;
        left.misses = slopes->misses_at_zero;
    } else if (next == slopes->count) {
        right.bytes = slopes->resident_bytes;
        right.misses = 0;
    }
    double along = bytes < right.bytes ? (bytes - left.bytes) / (right.bytes - left.bytes) : 1;
    return (struct slope){bytes, left.misses + along * (right.misses - left.misses),
                          left.error + along * (right.error - left.error),
                          left.one_hit + along * (right.one_hit - left.one_hit)};
}
