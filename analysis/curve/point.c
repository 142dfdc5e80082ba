#include "analysis/curve/point.h"

#include "base/text.h"

#include <math.h>

static const double MOST_PIRATE_MISSES = 0.1; /* for each line that it touches */
static const double MOST_PIRATE_CPI = 1.1;    /* over the reference sample's */

static double ratio(double numerator, double denominator)
{
    return denominator > 0 ? numerator / denominator : NAN;
}

/* Counters that take turns cover different samples, so they meet only as rates. */
static double rate(const struct totals *totals, int index)
{
    return index < 0 ? NAN : ratio(totals->counters[index].sum, totals->counters[index].exposure);
}

static void add_target_metrics(const struct point_source *source, const struct totals *totals,
                               struct point *point)
{
    const int *index_of = source->tally->scope.roles.target;
    double instructions = rate(totals, index_of[ROLE__INSTRUCTIONS]);
    double accesses = rate(totals, index_of[ROLE__LLC_ACCESSES]);
    double misses = rate(totals, index_of[ROLE__LLC_MISSES]);
    double prefetched = rate(totals, index_of[ROLE__LLC_PREFETCH_MISSES]);
    double fetches = isnan(prefetched) ? misses : misses + prefetched;
    point->cpi = ratio(rate(totals, index_of[ROLE__CYCLES]), instructions);
    point->miss_ratio = ratio(misses, accesses);
    point->fetch_ratio = ratio(misses + prefetched, accesses);
    point->mpki = 1000 * ratio(misses, instructions);
    point->traffic_gb_per_s = ratio(
        fetches * totals->exposure * source->tally->header->p_setup->stride, totals->elapsed_ns);

    double exposure_per_work = point->relative_cost * source->estimate->baseline_cost;
    if (isnan(exposure_per_work) && source->work != WORK_NONE)
        exposure_per_work =
            ratio(totals->work[source->work].exposure, totals->work[source->work].sum);
    point->cost_per_work = source->has_cost ? exposure_per_work : NAN;
    point->work_per_second =
        ratio(1e9, exposure_per_work * ratio(totals->cpu_ns, totals->exposure));
    if (work_is_figure(source->work)) {
        /* Its units are the program's own, and are not counted. */
        point->work_per_second = source->work == WORK_RATE ? 1 / exposure_per_work : NAN;
        exposure_per_work = NAN;
    }
    if (work_is_pace(source->work)) {
        /* Its unit is the target's own second, so two programs' costs cannot be compared. */
        const struct totals *baseline = telling_totals(source->series->at[0]);
        double slowdown = is_baseline(point->condition) ? 1 : point->relative_cost;
        exposure_per_work = 1e9 * slowdown * ratio(baseline->exposure, baseline->cpu_ns);
        point->cost_per_work = point->work_per_second = NAN;
    }
    for (int i = 0; i < MAX_COUNTERS; i++)
        point->counter_per_work[i] = rate(totals, i) * exposure_per_work;
    const struct touch_sums *touches = &totals->touches;
    point->misses_per_s = misses_per_second(touches, true);
    point->misses_per_work =
        misses_times(misses_per_cpu_ns(touches, true),
                     ratio(totals->cpu_ns, totals->exposure) * exposure_per_work);
}

static void add_pirate_metrics(const struct point_source *source, const struct totals *totals,
                               struct point *point)
{
    const int *index_of = source->tally->scope.roles.pirate;
    const PerfCtrSample *reference =
        source->tally->header->no_reference ? NULL : source->tally->header->reference;
    int cycles = index_of[ROLE__CYCLES], instructions = index_of[ROLE__INSTRUCTIONS];
    double reference_cpi = NAN;
    if (reference && sample_counted(reference, cycles) && sample_counted(reference, instructions))
        reference_cpi = ratio((double)reference->ctr[cycles], (double)reference->ctr[instructions]);
    point->pirate_cpi_ratio = ratio(
        ratio(totals->pirate[ROLE__CYCLES], totals->pirate[ROLE__INSTRUCTIONS]), reference_cpi);
    point->pirate_miss_ratio =
        ratio(totals->pirate[ROLE__LLC_MISSES] + totals->pirate[ROLE__LLC_PREFETCH_MISSES],
              totals->pirate_lines);
}

static void describe_cache(const struct point_source *source, const struct condition_tally *at,
                           struct point *point)
{
    const PerfHeader *header = source->tally->header;
    point->requested_bytes = (double)at->condition.level;
    point->ways =
        header->p_setup->ways ? ratio(point->requested_bytes, header->p_setup->way_size) : NAN;
    point->held_bytes = at->condition.level ? round(held_bytes_at(header, at)) : 0;
    point->available_bytes = fmax(0, header->p_setup->cache_size - point_taken_bytes(point));
}

static enum finding_kind judge_cache(const struct point_source *source, const struct point *point)
{
    if (point->held_bytes < LEAST_HELD_SHARE * point->requested_bytes)
        return FINDING_HELD_TOO_LITTLE;
    if (point->pirate_miss_ratio > MOST_PIRATE_MISSES)
        return FINDING_PIRATE_MISSED;
    if (!isnan(point->held_bytes))
        return FINDING_NONE;
    if (isnan(point->pirate_cpi_ratio) || source->tally->header->p_setup->never_waits)
        return FINDING_NO_EVIDENCE;
    return point->pirate_cpi_ratio > MOST_PIRATE_CPI ? FINDING_PIRATE_SLOWED : FINDING_NONE;
}

static void describe_cpu_taken(G_GNUC_UNUSED const struct point_source *source,
                               const struct condition_tally *at, struct point *point)
{
    point->cpu_taken_share = ratio(at->later.cpu_taken_ns, at->later.elapsed_ns);
}

static enum finding_kind judge_cpu_taken(G_GNUC_UNUSED const struct point_source *source,
                                         const struct point *point)
{
    const double LEAST_TAKEN_SHARE = 0.1; /* less is lost in the cost of switching tasks */
    return point->cpu_taken_share >= LEAST_TAKEN_SHARE ? FINDING_NONE : FINDING_TOOK_TOO_LITTLE;
}

static void describe_bandits(G_GNUC_UNUSED const struct point_source *source,
                             const struct condition_tally *at, struct point *point)
{
    point->gb_per_s = ratio(telling_totals(at)->bandit_bytes, telling_totals(at)->elapsed_ns);
}

static enum finding_kind judge_bandits(const struct point_source *source, const struct point *point)
{
    const double MOST_OF_IT = 0.85;
    struct occupancy alone =
        occupancy_estimate(&telling_totals(series_at(source->series, point->baseline))->occupancy,
                           &source->tally->occupancy);
    if (!(point->gb_per_s > 0))
        return FINDING_TOOK_TOO_LITTLE;
    /* What it does not come back to is no loss. */
    return occupancy_is_surely_less(point->target, alone) &&
                   point->target.reused_bytes < MOST_OF_IT * alone.reused_bytes &&
                   alone.reused_bytes > alone.bytes / 2
               ? FINDING_LOST_CACHE
               : FINDING_NONE;
}

static void describe_neighbour(G_GNUC_UNUSED const struct point_source *source,
                               const struct condition_tally *at, struct point *point)
{
    point->neighbour_cpus =
        ratio(telling_totals(at)->neighbour_cpu_ns, telling_totals(at)->elapsed_ns);
    point->neighbour_status = at->neighbour_status ? at->neighbour_status : NAN;
}

static enum finding_kind judge_neighbour(G_GNUC_UNUSED const struct point_source *source,
                                         const struct point *point)
{
    return point->neighbour_cpus >= IDLE_SHARE ? FINDING_NONE : FINDING_NEIGHBOUR_IDLE;
}

/* What each kind of pressure adds to a point, and whether that pressure was really applied. */
static const struct {
    void (*describe)(const struct point_source *source, const struct condition_tally *at,
                     struct point *point);
    enum finding_kind (*judge)(const struct point_source *source, const struct point *point);
} KINDS[PRESSURE_KINDS] = {
    [PRESSURE_CACHE] = {describe_cache, judge_cache},
    [PRESSURE_CLOCK_TEST] = {describe_cpu_taken, judge_cpu_taken},
    [PRESSURE_BANDWIDTH] = {describe_bandits, judge_bandits},
    [PRESSURE_NEIGHBOUR] = {describe_neighbour, judge_neighbour},
};

static enum finding_kind judge(const struct point_source *source, const struct point *point)
{
    if (point->neighbour_status > 0)
        return FINDING_NEIGHBOUR_FAILED;
    if (point->samples == 0)
        return FINDING_NO_SAMPLES;
    if (is_either_baseline(point->condition))
        return FINDING_NONE;
    enum finding_kind applied = KINDS[point->condition.kind].judge(source, point);
    if (applied != FINDING_NONE)
        return applied;
    if (source->estimate->has_curve && isnan(point->slowdown.value))
        return FINDING_FEW_SAMPLES;
    if (source->tally->region_name && regions_share_their_cost(source->series))
        return FINDING_SHARED_COST;
    return source->work_steady || isnan(point->slowdown.value) ? FINDING_NONE
                                                               : FINDING_UNSTEADY_WORK;
}

struct point point_from(const struct point_source *source, size_t index)
{
    const struct condition_tally *at = source->series->at[index];
    struct point point = {
        .condition = at->condition,
        .baseline = source->series->at[source->series->baseline_of[index]]->condition,
        .samples = at->start_up.samples + at->later.samples,
        .rejected = at->rejected,
        .slowdown = source->estimate->at[is_quiet_baseline(at->condition) ? 0 : index],
        .relative_cost = relative_cost(source->estimate, source->series->baseline_of, index),
        .ways = NAN,
        .requested_bytes = NAN,
        .held_bytes = NAN,
        .available_bytes = NAN,
        .gb_per_s = NAN,
        .neighbour_cpus = NAN,
        .neighbour_status = NAN,
    };
    KINDS[at->condition.kind].describe(source, at, &point);
    point.slowdown_low = slowdown_bound(point.slowdown, INTERVAL_MISS, -1);
    point.slowdown_high = slowdown_bound(point.slowdown, INTERVAL_MISS, +1);

    const struct totals *totals = telling_totals(at);
    point.totals = totals;
    point.target = occupancy_estimate(&totals->occupancy, &source->tally->occupancy);
    add_target_metrics(source, totals, &point);
    add_pirate_metrics(source, totals, &point);
    point.response = estimate_response(source->requests, at->condition, point.baseline,
                                       source->series->whole_runs);
    point.fault = judge(source, &point);
    return point;
}

double point_taken_bytes(const struct point *point)
{
    return isnan(point->held_bytes) ? point->requested_bytes : point->held_bytes;
}

bool point_counts(const struct point *point)
{
    return point_is_trusted(point) && !is_baseline(point->condition) &&
           isfinite(point->slowdown.value);
}

bool point_shows_a_slowdown(const struct point *point)
{
    return point->slowdown.value > NOTICEABLE_SLOWDOWN && point->slowdown_low > 1;
}

bool point_leans_to_a_slowdown(const struct point *point)
{
    return point->slowdown.value > NOTICEABLE_SLOWDOWN * exp(point->slowdown.log_excess);
}

const struct point *hardest_point(struct points points)
{
    const struct point *hardest = NULL;
    EACH_OF (point, points)
        if (point_counts(point) &&
            !(hardest && point_taken_bytes(point) < point_taken_bytes(hardest)))
            hardest = point;
    return hardest;
}

const struct point *slowest_point(struct points points)
{
    const struct point *slowest = NULL;
    EACH_OF (point, points)
        if (point_counts(point) && (!slowest || point->slowdown.value > slowest->slowdown.value))
            slowest = point;
    return slowest;
}

char *point_name(const PerfHeader *header, const struct point *point)
{
    enum { COMMAND_CHARACTERS = 60 };
    g_autofree char *command = neighbour_command(header, point->condition);
    if (command)
        return text_shortened(command, COMMAND_CHARACTERS);
    if (is_quiet_baseline(point->condition))
        return g_strdup("nothing");
    return point->condition.kind == PRESSURE_CACHE
               ? g_strdup(text_bytes(point->requested_bytes).text)
               : g_strconcat(text_number(point->gb_per_s).text, " GB/s", NULL);
}

char *point_circumstance(const PerfHeader *header, const struct point *point)
{
    g_autofree char *name = point->condition.kind == PRESSURE_CACHE
                                ? g_strdup(text_bytes(point_taken_bytes(point)).text)
                                : point_name(header, point);
    return g_strdup_printf(
        point->condition.kind == PRESSURE_NEIGHBOUR ? "beside `%s`" : "with %s taken", name);
}
