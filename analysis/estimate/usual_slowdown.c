#include "analysis/estimate/usual_slowdown.h"

#include "base/statistics.h"

#include <math.h>

/* The job is cut into parts of equal cost, few enough to outlast what other tenants do. */
enum { PARTS = 12, FEWEST_PAIRS = 2 * PARTS };

struct range {
    double low, high;
};

/* Noise is as likely on either side of the middle. The range reaches down past no slowdown at all,
 * so that a phase which needs no cache counts in full. */
static struct range usual_range(double *logs, size_t count)
{
    const double DEVIATIONS_IN_MEDIAN = 1.4826;
    double middle = quantile(logs, count, 0.5);
    if (!isfinite(middle))
        return (struct range){-INFINITY, INFINITY};
    for (size_t i = 0; i < count; i++)
        logs[i] = fabs(logs[i] - middle);
    double reach = hypot(middle, DEVIATIONS_IN_MEDIAN * quantile(logs, count, 0.5));
    return (struct range){middle - reach, middle + reach};
}

/* It averages speeds over time, which reads low for a job with phases, and never high. */
static struct slowdown usual_slowdown(const GArray *pairs, size_t condition, double all_cost)
{
    const struct adjacent_pair *begin = (const struct adjacent_pair *)pairs->data,
                               *end = begin + pairs->len;
    g_autofree double *logs = g_new(double, pairs->len);
    size_t count = 0, inside = 0;
    for (const struct adjacent_pair *pair = begin; pair < end; pair++)
        if (pair->condition == condition)
            logs[count++] = pair->log_slowdown;
    if (count < FEWEST_PAIRS)
        return (struct slowdown){NAN, NAN};
    struct range usual = usual_range(logs, count);
    struct moments parts[PARTS] = {{0}}, speeds = {0};
    for (const struct adjacent_pair *pair = begin; pair < end; pair++) {
        if (pair->condition != condition)
            continue;
        double kept = CLAMP(pair->log_slowdown, usual.low, usual.high);
        inside += kept == pair->log_slowdown;
        moments_add(&parts[(size_t)fmin(PARTS * pair->cost_before / all_cost, PARTS - 1)],
                    exp(-kept));
    }
    for (size_t part = 0; part < PARTS; part++)
        moments_add(&speeds, parts[part].count > 0 ? parts[part].mean : 1);
    /* Those that were moved into the range follow its middle, which has an error too. */
    double error = sqrt(moments_variance(&speeds) / PARTS) * (double)count / (double)inside;
    return (struct slowdown){1 / speeds.mean, error / speeds.mean, PARTS};
}

void narrow_by_usual_slowdowns(const struct series *series, enum work kind,
                               struct estimate *estimate)
{
    const GArray *pairs = series->adjacent[kind].pairs;
    for (size_t condition = 1; pairs && condition < series->conditions; condition++) {
        struct slowdown *whole = &estimate->at[condition];
        double low = slowdown_bound(*whole, INTERVAL_MISS, -1),
               high = slowdown_bound(*whole, INTERVAL_MISS, +1);
        if (!(low <= NOTICEABLE_SLOWDOWN && high > NOTICEABLE_SLOWDOWN) ||
            series->at[condition]->condition.kind == PRESSURE_CLOCK_TEST ||
            series->baseline_of[condition] || is_quiet_baseline(series->at[condition]->condition))
            continue;
        struct slowdown usual = usual_slowdown(pairs, condition, series->cost);
        double usual_low = slowdown_bound(usual, INTERVAL_MISS, -1),
               value = fmax(whole->value, usual.value), t = student_t(INTERVAL_MISS, PARTS - 1);
        if (usual_low > fmax(low, 1) && value < high)
            *whole = (struct slowdown){value, log(high / value) / t, PARTS,
                                       .log_error_below = log(value / usual_low) / t};
    }
}
