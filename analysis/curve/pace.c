#include "analysis/curve/pace.h"

#include <math.h>

static const double LEAST_SLOPE = 0.15;

/* The log of the footprint against the log of its age, about the middle span: a parabola through
 * the three spans, and straight beyond them. */
struct shape {
    double slope, bend, slope_error;
};

static struct shape shape_of(const struct touch_sums *sums)
{
    double first = footprint_bytes(sums, 0), last = footprint_bytes(sums, 2);
    double below = log2(footprint_bytes(sums, 1) / first),
           above = log2(last / footprint_bytes(sums, 1));
    double variance = sums->touched[0].squares * pow(1 / first - 1 / last, 2) +
                      (sums->touched[1].squares + sums->touched[2].squares) / (last * last);
    /* A footprint grows at most in proportion to time. */
    return (struct shape){fmin((below + above) / 2, 1), fmin(above - below, 0),
                          sqrt(variance) / sums->elapsed_ns / (2 * M_LN2)};
}

static double slope_at(struct shape shape, double doublings)
{
    return CLAMP(shape.slope + shape.bend * CLAMP(doublings, -1, 1), 0, 1);
}

/* The two footprints are one curve, so they meet if each goes half of the way. */
static double joint_slope(struct shape baseline, struct shape pressed, double doublings)
{
    return (slope_at(baseline, -doublings / 2) + slope_at(pressed, doublings / 2)) / 2;
}

struct stretch {
    double doublings, slope;
};

static struct stretch stretch_for(struct shape baseline, struct shape pressed, double log2_ratio)
{
    const double STEP = 1.0 / 64, MOST_DOUBLINGS = 8;
    double sign = log2_ratio < 0 ? -1 : 1, left = fabs(log2_ratio);
    for (int step = 0; step * STEP < MOST_DOUBLINGS; step++) {
        double slope = joint_slope(baseline, pressed, sign * (step + 0.5) * STEP);
        if (left <= slope * STEP)
            return (struct stretch){sign * (step * STEP + left / slope), slope};
        left -= slope * STEP;
    }
    return (struct stretch){NAN, 0};
}

/* A footprint includes lines that were prefetched and never used. A squeezed cache has fewer of
 * them, or drops them before the next probe, and that looks like a slowdown. */
static double log_footprint_lost(const struct totals *baseline, const struct totals *pressed)
{
    const double WITH_ALL_CACHE_LOST = 0.3;
    double kept = pressed->occupancy.held_bytes / pressed->occupancy.weight /
                  (baseline->occupancy.held_bytes / baseline->occupancy.weight);
    return WITH_ALL_CACHE_LOST * fmin(fdim(1, kept), 1);
}

static struct shape shape_by(enum work kind, const struct totals *totals)
{
    return kind == WORK_PACE ? shape_of(&totals->touches)
                             : (struct shape){fmin(slope_of_changes(&totals->changes), 1), 0,
                                              slope_error_of_changes(&totals->changes)};
}

static double busy_share(enum work kind, const struct totals *totals)
{
    return kind == WORK_PACE ? totals->touches.cpu_ns / totals->touches.elapsed_ns
                             : totals->changes.cpu_ns / totals->changes.elapsed_ns;
}

static struct slowdown stretched(struct slowdown ratio, enum work kind,
                                 const struct totals *baseline, const struct totals *pressed)
{
    struct shape of_baseline = shape_by(kind, baseline), of_pressed = shape_by(kind, pressed);
    /* More CPU time in the same while is no stretch, where it comes in short pieces. */
    double busier = log2(busy_share(kind, pressed) / busy_share(kind, baseline));
    struct stretch stretch = stretch_for(of_baseline, of_pressed, log2(ratio.value) - busier);
    if (!(stretch.slope >= LEAST_SLOPE) || isnan(stretch.doublings))
        return (struct slowdown){NAN, NAN, ratio.blocks};
    double slope_error = hypot(of_baseline.slope_error, of_pressed.slope_error) / 2;
    return (struct slowdown){
        exp2(stretch.doublings + busier),
        hypot(ratio.log_error, M_LN2 * stretch.doublings * slope_error) / stretch.slope,
        ratio.blocks, kind == WORK_PACE ? log_footprint_lost(baseline, pressed) : 0};
}

enum finding_kind pace_obstacle(const Tally *tally)
{
    const struct series *visits = tally->visits;
    const struct touch_sums *baseline = &telling_totals(visits->at[0])->touches;
    /* Lines that stream through the private cache may be gone by the next probe, and more of them
     * when the shared one is squeezed. That would pass for a slowdown. */
    if (baseline->fetched[0].bytes / baseline->elapsed_ns >
        fmax(tally->occupancy.private_bytes, SMALLEST_PRIVATE_BYTES) * 3 / 4)
        return FINDING_PACE_OF_A_STREAM;
    bool flat = baseline->samples > 0;
    for (size_t i = 0; i < visits->conditions; i++) {
        struct shape pressed = shape_of(&telling_totals(visits->at[i])->touches);
        flat &= visits->at[i]->condition.kind == PRESSURE_CLOCK_TEST ||
                !(joint_slope(shape_of(baseline), pressed, 0) >= LEAST_SLOPE);
    }
    return flat ? FINDING_PACE_WITHOUT_SLOPE : FINDING_NONE;
}

void stretch_to_pace(const Tally *tally, enum work kind, struct estimate *estimate)
{
    const struct series *visits = tally->visits;
    bool tells = kind == WORK_CHANGES || pace_obstacle(tally) == FINDING_NONE;
    estimate->has_curve = false;
    estimate->baseline_cost = estimate->baseline_spread = NAN;
    for (size_t i = 1; i < visits->conditions; i++) {
        struct slowdown *slowdown = &estimate->at[i];
        *slowdown = tells ? stretched(*slowdown, kind, &visits->at[visits->baseline_of[i]]->later,
                                      &visits->at[i]->later)
                          : (struct slowdown){NAN, NAN};
        estimate->has_curve |= isfinite(slowdown->value) &&
                               visits->at[i]->condition.kind != PRESSURE_CLOCK_TEST &&
                               !is_quiet_baseline(visits->at[i]->condition);
    }
    if (!estimate->has_curve)
        estimate->at[0].value = estimate->at[0].log_error = NAN;
}

bool pace_misses_the_kernel(const struct series *series)
{
    const double MUCH = 0.25;
    return series->kernel_ns > MUCH * series->cpu_ns;
}

double most_slowdown_by_misses(const Tally *tally, const struct condition_tally *pressed,
                               bool baseline_settled, double odd_cost)
{
    const double NEARLY_ALL = 0.9, FEWEST_SAMPLES = 8, MOSTLY_WAITING = 0.5;
    const struct series *visits = tally->visits;
    struct touch_sums sums = pressed->start_up.touches;
    touches_pool(&sums, &pressed->later.touches);
    struct misses after = misses_per_cpu_ns(&sums, false),
                  before = misses_per_cpu_ns(&visits->at[0]->later.touches, false);
    /* Memory is timed while idle, and probes overlook some misses of lines that come back soon. */
    const double MARGIN = 2;
    double latency_ns = MARGIN * (tally->header->p_setup->miss_ns - tally->header->p_setup->hit_ns),
           waiting = after.high * latency_ns,
           samples = (double)(pressed->start_up.samples + pressed->later.samples);
    if (sums.samples < fmax(FEWEST_SAMPLES, NEARLY_ALL * samples) ||
        !(latency_ns > 0 && waiting < MOSTLY_WAITING))
        return NAN;
    double added = baseline_settled && !isnan(before.value)
                       ? CLAMP(misses_added(before, after).high, 0, after.high)
                       : after.high;
    double of_phases =
        isnan(odd_cost) ? fdim(1, sums.samples / samples) * (PHASE_SLOWDOWN - 1) : odd_cost;
    return 1 + added * latency_ns / (1 - waiting) + visits->kernel_ns / visits->cpu_ns + of_phases;
}
