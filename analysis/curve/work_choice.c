#include "analysis/curve/work_choice.h"

#include "analysis/curve/pace.h"
#include "analysis/estimate/core_effect.h"
#include "analysis/estimate/usual_slowdown.h"
#include "base/statistics.h"

#include <math.h>
#include <stdlib.h>

static void add_points(Curve *curve, const struct point_source *source)
{
    curve->points = g_renew(struct point, curve->points, curve->series->conditions);
    curve->count = curve->all_count = 0;
    curve->clock_test = curve->quiet_baseline = (struct point){0};
    for (size_t index = 0; index < curve->series->conditions; index++) {
        struct point point = point_from(source, index);
        if (point.condition.kind == PRESSURE_CLOCK_TEST) {
            curve->clock_test = point;
        } else if (is_quiet_baseline(point.condition)) {
            curve->quiet_baseline = point;
        } else if (point.samples + point.rejected > 0) {
            curve->points[curve->all_count++] = point;
            curve->count += point.condition.kind == PRESSURE_CACHE;
        }
    }
    qsort(curve->points, curve->all_count, sizeof *curve->points, points_by_condition);
    curve->samples_used = curve->series->faults[FINDING_NONE];
    if (curve->series == curve->tally->visits)
        curve->samples_used += curve->tally->lingers_used;
}

bool curve_figure_jumped(const Curve *curve)
{
    return work_is_figure(curve->work) &&
           may_be_of_other_units(curve->series->least_figure, curve->series->most_figure);
}

bool curve_has_hungry_bursts(const Curve *curve)
{
    /* Memory is about that much slower than the shared cache. */
    const double MOST_SLOWDOWN = 10;
    const Tally *tally = curve->tally;
    return curve->series == tally->visits && tally->scope.region == WHOLE_PROGRAM &&
           share_of_bursts(&tally->visits->stretches, tally->occupancy.private_bytes) *
                   (MOST_SLOWDOWN - 1) >=
               NOTICEABLE_SLOWDOWN - 1;
}

/* Narrows each slowdown that is less sure than the misses make it. Returns whether they clear it.
 */
static bool bound_by_misses(Curve *curve)
{
    enum { AMPLE_BLOCKS = 100 };
    const struct series *visits = curve->tally->visits;
    const struct point *largest = NULL;
    double measured_least = 0;
    EACH_POINT (point, curve) {
        largest = point_is_trusted(point) || point->fault == FINDING_FEW_SAMPLES ? point : largest;
        measured_least = fmax(measured_least, point_counts(point) ? point->slowdown_low : 0);
    }
    if (curve->series != visits || !curve->work_steady || curve->all_count > curve->count ||
        curve->tally->scope.region != WHOLE_PROGRAM || !largest ||
        curve->settling == SETTLING_FAILS || curve_has_hungry_bursts(curve) ||
        is_baseline(largest->condition) || !curve_point_at(curve, 0))
        return false;
    struct points sizes = curve_points_of(curve, PRESSURE_CACHE);
    double odd_cost =
        hardest_point(sizes)
            ? find_short_phases(visits, curve->work, sizes, is_of_a_service(curve->header)).odd_cost
            : NAN;
    double most = most_slowdown_by_misses(curve->tally, series_at(visits, largest->condition),
                                          curve->settling == SETTLING_HOLDS, odd_cost);
    /* A slowdown beyond the bound is of something that probes do not see, such as page tables. */
    if (!(most < NOTICEABLE_SLOWDOWN) || measured_least > most)
        return false;
    for (size_t i = 0; i < visits->conditions; i++) {
        struct slowdown *slowdown = &curve->estimate.at[i];
        if (visits->at[i]->condition.kind != PRESSURE_CACHE ||
            visits->at[i]->condition.level > largest->condition.level ||
            slowdown_bound(*slowdown, INTERVAL_MISS, +1) <= most)
            continue;
        double log_half = i ? log(most) / 2 : 0;
        *slowdown = (struct slowdown){
            exp(log_half), log_half / student_t(INTERVAL_MISS, AMPLE_BLOCKS - 1), AMPLE_BLOCKS};
    }
    return curve->estimate.has_curve = true;
}

/* Of touches, changes and faults, the one that shows a slowdown best is chosen. So the last two get
 * a third of the chance to be wrong, or a rough one would often be sure by luck. */
static void allow_for_the_choice(Curve *curve)
{
    const double CHOICES = 3;
    for (size_t i = 1; i < curve->series->conditions; i++) {
        struct slowdown *slowdown = &curve->estimate.at[i];
        if (!isfinite(slowdown->value) ||
            curve->series->at[i]->condition.kind == PRESSURE_CLOCK_TEST)
            continue;
        double wider = student_t(INTERVAL_MISS / CHOICES, slowdown->blocks - 1) /
                       student_t(INTERVAL_MISS, slowdown->blocks - 1);
        slowdown->log_error *= wider;
        slowdown->log_error_below *= wider;
    }
}

void curve_measure_by(Curve *curve, enum work kind)
{
    const Tally *tally = curve->tally;
    bool whole = work_is_whole(kind) || (kind == WORK_NONE && tally->visits->samples == 0);
    curve->work = kind;
    curve->series = whole && tally->whole_runs->samples ? tally->whole_runs : tally->visits;
    curve->work_steady = kind != WORK_NONE && work_is_steady(&curve->series->census[kind], kind);
    struct blocks blocks = {0};
    if (kind != WORK_NONE && !curve_figure_jumped(curve))
        blocks_slice(&curve->series->blocks[kind], 0, curve->series->blocks[kind].count, &blocks);
    if (kind == WORK_RUN)
        blocks_take_out(&blocks, curve->series->spared, curve->series->baseline_of,
                        fit_core_effect(&blocks, true).slope);
    estimate_slowdowns(&blocks, curve->series->baseline_of, kind, &curve->estimate);
    blocks_clear(&blocks);
    if (work_is_pace(kind))
        stretch_to_pace(tally, kind, &curve->estimate);
    else if (kind < WORK_RUN)
        narrow_by_usual_slowdowns(curve->series, kind, &curve->estimate);
    if (curve_only_shows_slowdowns(curve))
        allow_for_the_choice(curve);
    struct point_source source = {tally,          curve->series,      &curve->estimate,
                                  kind,           curve->work_steady, curve->has_cost,
                                  curve->requests};
    curve->settling = tally_settling(tally, kind < WORK_RUN ? kind : tally_steady_work(tally));
    add_points(curve, &source);
    if ((curve->cleared_by_misses = bound_by_misses(curve)))
        add_points(curve, &source);
    curve->coverage = find_coverage(&source);
    curve->short_phases =
        find_short_phases(curve->series, kind, curve_points_of(curve, PRESSURE_CACHE),
                          is_of_a_service(curve->header));
    curve->clock = judge_clock_test(curve_point_under(curve, clock_test()), kind);
}

bool curve_misses_part_of_the_job(const Curve *curve)
{
    /* What had the same work, and was left out by chance, is likely to be like the rest. */
    const double MOST = 0.8;
    /* Bytes that move in bulk are another part of the job, though they count as work. */
    bool bulk_left_out =
        work_is_io(curve->work) && curve->estimate.cleaning.trimmed > 1 - NEARLY_ALL_OF_THE_JOB;
    return MIN(curve->coverage.at_work, curve->coverage.past_start_up) < NEARLY_ALL_OF_THE_JOB ||
           curve->coverage.measured < MOST || bulk_left_out;
}

bool curve_only_shows_slowdowns(const Curve *curve)
{
    return curve->work == WORK_CHANGES ||
           (curve->work == WORK_FAULTS && curve->tally->work.kind == WORK_AUTO);
}

bool curve_work_is_comparable(const Curve *curve)
{
    /* Few misses clear a program in spite of such work, but say nothing of its cost. */
    return curve->work != WORK_PACE && !curve_only_shows_slowdowns(curve) &&
           !(curve->cleared_by_misses &&
             (curve->clock == CLOCK_TIED || curve_misses_part_of_the_job(curve)));
}

bool curve_hides_slow_samples(const Curve *curve)
{
    const struct point *largest = hardest_point(curve_points_of(curve, PRESSURE_CACHE));
    /* An interval that reaches past 5% hides nothing short of that. */
    double shown = largest && largest->slowdown_high < NOTICEABLE_SLOWDOWN
                       ? fmax(largest->slowdown_high, 1)
                       : 1;
    return shown + curve->short_phases.odd_cost >= NOTICEABLE_SLOWDOWN;
}

struct occupancy curve_held_when_pressed(const Curve *curve)
{
    const struct point *pressed[MAX_SIZES];
    struct occupancy_sums sums = {0};
    for (size_t count = curve_upper_points(curve, pressed); count > 0;)
        occupancy_pool(&sums, &pressed[--count]->totals->occupancy);
    return occupancy_estimate(&sums, &curve->tally->occupancy);
}

static bool has_several_busy_threads(const struct series *series)
{
    const double BY_CHANCE = 0.05; /* as when a thread wakes for a moment */
    return (double)series->several_busy > BY_CHANCE * (double)series->thread_counts;
}

bool curve_may_read_low(const Curve *curve)
{
    return curve_only_shows_slowdowns(curve) &&
           (curve->clock != CLOCK_PASSED || has_several_busy_threads(curve->series));
}

bool curve_may_miss_a_thread(const Curve *curve)
{
    /* Who names the work says that it is the work that matters. */
    return curve->tally->work.kind == WORK_AUTO && !curve->tally->region_name &&
           (curve->work == WORK_PROGRESS || curve->work == WORK_REGION ||
            work_is_io(curve->work)) &&
           has_several_busy_threads(curve->series);
}

/* However long it is measured. */
static bool pace_leaves_it_open(const Curve *curve)
{
    const struct point *largest = hardest_point(curve_points_of(curve, PRESSURE_CACHE));
    bool within_excess = largest && largest->slowdown.value > NOTICEABLE_SLOWDOWN &&
                         !point_leans_to_a_slowdown(largest);
    return curve->work == WORK_PACE && (pace_misses_the_kernel(curve->series) || within_excess);
}

bool curve_needs_whole_runs(const Curve *curve)
{
    /* In one run it may have been the host. */
    bool has_short_phases =
        (curve->series->runs > 1 && curve->short_phases.odd_cost >= NOTICEABLE_SLOWDOWN - 1) ||
        curve_has_hungry_bursts(curve);
    return curve->tally->work.kind == WORK_AUTO && curve->tally->scope.region == WHOLE_PROGRAM &&
           curve->work < WORK_RUN && !curve->cleared_by_misses &&
           (has_short_phases || curve_misses_part_of_the_job(curve) ||
            curve_may_miss_a_thread(curve) || pace_leaves_it_open(curve) ||
            ((work_is_io(curve->work) || curve->work == WORK_PACE) && curve->clock == CLOCK_TIED));
}

/* Of the log of the slowdown at the largest size. */
static double width_at_largest(const Curve *curve)
{
    const struct point *largest = hardest_point(curve_points_of(curve, PRESSURE_CACHE));
    return largest ? log(largest->slowdown_high / largest->slowdown_low) : INFINITY;
}

static bool is_surely_slowed(const Curve *curve)
{
    const struct point *worst = curve_worst_point(curve);
    return worst && worst->slowdown_low > NOTICEABLE_SLOWDOWN;
}

/* Bytes may move so unevenly that pace tells far more. */
static void prefer_pace_if_surer(Curve *curve)
{
    const double FAR_NARROWER = 0.5;
    enum work counted = curve->work;
    double width = width_at_largest(curve);
    if (!work_is_io(counted) || curve->cleared_by_misses ||
        !work_is_steady(&curve->tally->visits->census[WORK_PACE], WORK_PACE))
        return;
    curve_measure_by(curve, WORK_PACE);
    if (!(width_at_largest(curve) < FAR_NARROWER * width) || curve_needs_whole_runs(curve))
        curve_measure_by(curve, counted);
}

/* The first source that gives a curve, unless pace or whole runs improve on it. Whole runs are made
 * only where pace would not do. */
static void choose_among_candidates(Curve *curve)
{
    const Tally *tally = curve->tally;
    enum work candidates[WORK_COUNT], flawed = WORK_NONE;
    size_t count = tally_candidates(tally, candidates);
    bool has_whole_runs = tally->whole_runs->samples;
    for (size_t i = 0; i < count; i++) {
        enum work kind = candidates[i];
        curve_measure_by(curve, kind);
        if (tally->work.kind != WORK_AUTO)
            return;
        if (!curve->work_steady || !curve->estimate.has_curve)
            continue;
        if (kind == WORK_RUN && flawed != WORK_NONE && curve->clock == CLOCK_TIED)
            break;
        bool is_flawed = curve_needs_whole_runs(curve) || (kind == WORK_PACE && has_whole_runs);
        if (!is_flawed && !has_whole_runs)
            prefer_pace_if_surer(curve);
        if (!is_flawed || (!has_whole_runs && flawed == WORK_NONE && is_surely_slowed(curve)))
            return;
        flawed = flawed == WORK_NONE ? kind : flawed;
    }
    curve_measure_by(curve, flawed != WORK_NONE ? flawed
                            : has_whole_runs    ? WORK_RUN
                                                : tally_steady_work(tally));
}

/* Changes and page faults are far more often seen than touches. But a timer may make some, and a
 * thread that only reads makes none. So they may show a slowdown, and never clear one. */
static void prefer_if_it_shows_more(Curve *curve, enum work kind)
{
    const Tally *tally = curve->tally;
    enum work chosen = curve->work;
    struct points groups[MAX_GROUPS];
    if (curve_groups(curve, groups) > 1 || (!work_is_pace(chosen) && chosen != WORK_NONE) ||
        curve->cleared_by_misses || tally->whole_runs->samples ||
        tally->scope.region != WHOLE_PROGRAM || !work_is_steady(&tally->visits->census[kind], kind))
        return;
    const struct point *largest = hardest_point(curve_points_of(curve, PRESSURE_CACHE));
    double width = width_at_largest(curve), least = largest ? largest->slowdown_low : 0;
    bool was_sure = is_surely_slowed(curve);
    curve_measure_by(curve, kind);
    largest = hardest_point(curve_points_of(curve, PRESSURE_CACHE));
    if (!largest || !(largest->slowdown.value > NOTICEABLE_SLOWDOWN) ||
        (curve_may_read_low(curve) && largest->slowdown_high < least) ||
        !(width_at_largest(curve) < width) || (was_sure && !is_surely_slowed(curve)) ||
        curve->clock == CLOCK_TIED || curve->coverage.at_work < MOST_OF_THE_JOB)
        curve_measure_by(curve, chosen);
}

void curve_choose_work(Curve *curve)
{
    choose_among_candidates(curve);
    enum work asked = curve->tally->work.kind;
    if (curve->tally->is_compared)
        return;
    if (asked == WORK_AUTO || asked == WORK_PACE)
        prefer_if_it_shows_more(curve, WORK_CHANGES);
    if (asked == WORK_AUTO)
        prefer_if_it_shows_more(curve, WORK_FAULTS);
}
