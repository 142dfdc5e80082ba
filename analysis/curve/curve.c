#include "analysis/curve/curve.h"

#include "analysis/curve/pace.h"
#include "analysis/requests/join.h"
#include "base/statistics.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int by_condition(const void *left, const void *right)
{
    struct condition a = ((const struct point *)left)->condition,
                     b = ((const struct point *)right)->condition;
    return a.kind != b.kind ? (int)a.kind - (int)b.kind : (a.level > b.level) - (a.level < b.level);
}

static void add_points(Curve *curve, const struct point_source *source)
{
    curve->points = g_renew(struct point, curve->points, curve->series->conditions);
    curve->count = curve->all_count = 0;
    curve->clock_test = (struct point){0};
    for (size_t index = 0; index < curve->series->conditions; index++) {
        struct point point = point_from(source, index);
        if (point.condition.kind == PRESSURE_CLOCK_TEST) {
            curve->clock_test = point;
        } else if (point.samples + point.rejected > 0) {
            curve->points[curve->all_count++] = point;
            curve->count += point.condition.kind == PRESSURE_CACHE;
        }
    }
    qsort(curve->points, curve->all_count, sizeof *curve->points, by_condition);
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
        hardest_point(sizes) ? find_short_phases(visits, curve->work, sizes).odd_cost : NAN;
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

static void measure_by(Curve *curve, enum work kind)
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
        blocks_take_out(&blocks, curve->series->spared);
    estimate_slowdowns(&blocks, kind, &curve->estimate);
    blocks_clear(&blocks);
    if (kind == WORK_PACE)
        stretch_to_pace(tally, &curve->estimate);
    struct point_source source = {tally,          curve->series,      &curve->estimate,
                                  kind,           curve->work_steady, curve->has_cost,
                                  curve->requests};
    curve->settling = tally_settling(tally, kind < WORK_RUN ? kind : tally_steady_work(tally));
    add_points(curve, &source);
    if ((curve->cleared_by_misses = bound_by_misses(curve)))
        add_points(curve, &source);
    curve->coverage = find_coverage(&source);
    curve->short_phases =
        find_short_phases(curve->series, kind, curve_points_of(curve, PRESSURE_CACHE));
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

bool curve_work_is_comparable(const Curve *curve)
{
    /* Few misses clear a program in spite of such work, but say nothing of its cost. */
    return curve->work != WORK_PACE &&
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

bool curve_may_miss_a_thread(const Curve *curve)
{
    const struct point *baseline = curve_point_at(curve, 0);
    const double BY_CHANCE = 0.05; /* as when a thread wakes for a moment */
    /* Who names the work says that it is the work that matters. */
    if (curve->tally->work.kind != WORK_AUTO || !baseline || curve->tally->region_name ||
        (curve->work != WORK_PROGRESS && curve->work != WORK_REGION && !work_is_io(curve->work)) ||
        (double)curve->series->several_busy <= BY_CHANCE * (double)curve->series->thread_counts)
        return false;
    struct occupancy pressed = curve_held_when_pressed(curve);
    return !occupancy_is_useful(pressed, curve->header->p_setup->cache_size) ||
           occupancy_is_surely_less(pressed, baseline->target);
}

/* However long it is measured. */
static bool pace_leaves_it_open(const Curve *curve)
{
    const struct point *largest = hardest_point(curve_points_of(curve, PRESSURE_CACHE));
    bool within_excess =
        largest && largest->slowdown.value > NOTICEABLE_SLOWDOWN &&
        largest->slowdown.value < NOTICEABLE_SLOWDOWN * exp(largest->slowdown.log_excess);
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
    measure_by(curve, WORK_PACE);
    if (!(width_at_largest(curve) < FAR_NARROWER * width) || curve_needs_whole_runs(curve))
        measure_by(curve, counted);
}

/* The first source that gives a curve, unless pace or whole runs improve on it. Whole runs are made
 * only where pace would not do. */
static void choose_work(Curve *curve)
{
    const Tally *tally = curve->tally;
    enum work candidates[WORK_COUNT], flawed = WORK_NONE;
    size_t count = tally_candidates(tally, candidates);
    bool has_whole_runs = tally->whole_runs->samples;
    for (size_t i = 0; i < count; i++) {
        enum work kind = candidates[i];
        measure_by(curve, kind);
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
    measure_by(curve, flawed != WORK_NONE ? flawed
                      : has_whole_runs    ? WORK_RUN
                                          : tally_steady_work(tally));
}

static double mean_or_nan(const struct moments *moments)
{
    return moments->count > 0 ? moments->mean : NAN;
}

static void summarise_runs(Curve *curve)
{
    struct moments elapsed = {0}, cpu = {0}, energy = {0}, control = {0}, sampled = {0};
    const Tally *tally = curve->tally;
    size_t others = 0;
    for (size_t i = 0; i < tally->runs->len; i++) {
        const Run *run = tally->runs->pdata[i];
        if (run->kind == RUN__KIND__CONTROL)
            moments_add(&control, (double)run->elapsed_ns);
        if (run->kind == RUN__KIND__SAMPLED_CONTROL)
            moments_add(&sampled, (double)run->elapsed_ns);
        others += run->kind == RUN__KIND__WHOLE_OTHER;
        if (!run_was_measured(run))
            continue;
        moments_add(&elapsed, (double)run->elapsed_ns);
        moments_add(&cpu, (double)run->cpu_ns);
        if (run->has_energy_uj)
            moments_add(&energy, (double)run->energy_uj / 1e6);
    }
    curve->runs = MAX((size_t)elapsed.count + others, (size_t)(tally->measurements > 0));
    curve->elapsed_ns = mean_or_nan(&elapsed);
    curve->cpu_ns = mean_or_nan(&cpu);
    curve->energy_j = mean_or_nan(&energy);
    curve->overhead = mean_or_nan(&sampled) / mean_or_nan(&control);
    curve->overhead_margin =
        student_t(INTERVAL_MISS, (size_t)fmax(sampled.count + control.count - 2, 0)) *
        sqrt(moments_variance(&sampled) / sampled.count +
             moments_variance(&control) / control.count) /
        control.mean;
    curve->peak_rss_bytes = tally->peak_rss_bytes ? (double)tally->peak_rss_bytes : NAN;
}

static Curve *curve_new(const Tally *tally, const char *name)
{
    Curve *curve = g_new0(Curve, 1);
    curve->name = text_valid(name);
    curve->tally = tally;
    curve->header = tally->header;
    curve->command = text_valid(tally->header->t_setup->command);
    curve->has_cost = cost_is_cycles(&tally->scope) || !header_is_original(tally->header);
    summarise_runs(curve);
    return curve;
}

Curve *curve_from_tally(const Tally *tally, const char *name, bool of_whole_runs)
{
    Curve *curve = curve_new(tally, name);
    curve->complete = true;
    if (of_whole_runs && !work_is_whole(tally->work.kind))
        measure_by(curve, WORK_RUN);
    else
        choose_work(curve);
    return curve;
}

Curve *curve_of_visits(const Tally *tally, const char *name)
{
    Curve *curve = curve_new(tally, name);
    measure_by(curve, WORK_NONE);
    return curve;
}

static bool refuse_unseen(const char *what, const char *asked, const GPtrArray *names,
                          GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < names->len; i++)
        if (names->pdata[i])
            text_append_shell_word(known, names->pdata[i]);
    return fail(error, "no %s is named `%s`; the recording has %s", what, asked,
                known->len ? known->str : "none");
}

static bool add_frame(const PerfCtrDump *frame, void *tally, GError **error)
{
    return tally_add(tally, frame, error);
}

struct pass {
    const Joined *requests;
    size_t samples;
    bool (*visit)(const PerfCtrDump *frame, void *context, GError **error);
    void *context;
};

static bool add_requests(const PerfCtrDump *frame, void *context, GError **error)
{
    struct pass *pass = context;
    PerfCtrDump filled = *frame;
    if (frame_is_measurement(frame) && pass->samples < pass->requests->ended->len)
        FIELD_SET(&filled, requests_ended,
                  g_array_index(pass->requests->ended, uint32_t, pass->samples++));
    return pass->visit(&filled, pass->context, error);
}

static bool make_pass(Reader *reader, struct pass pass, GError **error)
{
    return pass.requests ? reader_each(reader, add_requests, &pass, error)
                         : reader_each(reader, pass.visit, pass.context, error);
}

bool curve_each_frame(const Curve *curve,
                      bool (*visit)(const PerfCtrDump *frame, void *context, GError **error),
                      void *context, GError **error)
{
    return make_pass(curve->reader, (struct pass){curve->requests, 0, visit, context}, error);
}

static bool read_frames(Reader *reader, const Joined *requests, Tally *tally,
                        const struct analysis_options *options, GError **error)
{
    if (!make_pass(reader, (struct pass){requests, 0, add_frame, tally}, error))
        return false;
    if (tally->work.kind == WORK_REQUESTS && options->work && !requests)
        return fail(error, "--work=requests needs their log; add --requests=FILE");
    if (tally->scope.region == UNSEEN_NAME)
        return refuse_unseen("region", options->region, tally->region_names, error);
    if (tally->scope.progress == UNSEEN_NAME && options->work)
        return refuse_unseen("progress point", tally->work.name, tally->progress_names, error);
    return true;
}

Curve *curve_read(Reader *reader, const struct analysis_options *options, GError **error)
{
    g_autoptr(Tally) tally = tally_new(reader_header(reader), options, error);
    if (!tally) {
        g_prefix_error(error, "%s: ", reader_name(reader));
        return NULL;
    }
    g_autoptr(GError) problem = NULL;
    g_autoptr(Joined) requests = find_requests(reader, options->logs, &problem);
    if (problem || !read_frames(reader, requests, tally, options, &problem)) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return NULL;
    }
    Curve *curve = curve_new(tally, reader_name(reader));
    curve->requests = g_steal_pointer(&requests);
    curve->logs = options->logs;
    choose_work(curve);
    curve->cut_at_byte = reader_truncated(reader) ? reader_offset(reader) : 0;
    curve->complete = !curve->cut_at_byte && (tally->ended || header_is_original(tally->header));
    curve->owned_tally = g_steal_pointer(&tally);
    curve->reader = reader_share(reader);
    return curve;
}

Curve *curve_open(const char *path, const struct analysis_options *options, GError **error)
{
    g_autoptr(Reader) reader = reader_open(path, error);
    return reader ? curve_read(reader, options, error) : NULL;
}

void curve_free(Curve *curve)
{
    if (!curve)
        return;
    tally_free(curve->owned_tally);
    joined_free(curve->requests);
    reader_close(curve->reader);
    g_free(curve->points);
    g_free(curve->command);
    g_free(curve->name);
    g_free(curve);
}

struct points curve_points_of(const Curve *curve, enum pressure_kind kind)
{
    struct points of_kind = curve_all_points(curve);
    while (of_kind.begin < of_kind.end && of_kind.begin->condition.kind < kind)
        of_kind.begin++;
    while (of_kind.begin < of_kind.end && of_kind.end[-1].condition.kind > kind)
        of_kind.end--;
    return of_kind;
}

size_t curve_groups(const Curve *curve, struct points groups[MAX_GROUPS])
{
    struct points rates = curve_points_of(curve, PRESSURE_BANDWIDTH);
    size_t count = 0;
    if (curve_is_of_cache(curve))
        groups[count++] = curve_points_of(curve, PRESSURE_CACHE);
    if (rates.begin < rates.end && curve_was_asked_for(curve, rates.begin))
        groups[count++] = rates;
    EACH_OF (point, curve_points_of(curve, PRESSURE_NEIGHBOUR))
        groups[count++] = (struct points){point, point + 1};
    return count;
}

const struct point *curve_worst_point(const Curve *curve)
{
    return slowest_point(curve_points_of(curve, PRESSURE_CACHE));
}

size_t curve_upper_points(const Curve *curve, const struct point *points[MAX_SIZES])
{
    size_t count = 0;
    for (const struct point *point = curve->points + curve->count; point-- > curve->points;)
        if (point_is_trusted(point) &&
            point_taken_bytes(point) > (count ? point_taken_bytes(points[0]) / 2 : 0))
            points[count++] = point;
    return count;
}

bool curve_is_sparse(const Curve *curve)
{
    size_t counting = 0;
    EACH_POINT (point, curve)
        counting += point_counts(point);
    return counting == 1;
}

const struct point *curve_speed_up(const Curve *curve)
{
    const double PLAINLY_FASTER = 0.9;
    EACH_OF (point, curve_all_points(curve))
        if (point_counts(point) && curve_was_asked_for(curve, point) &&
            point->slowdown.value < PLAINLY_FASTER && point->slowdown_high < 1)
            return point;
    return NULL;
}

const struct point *curve_point_at(const Curve *curve, double requested_bytes)
{
    return requested_bytes >= 0 ? curve_point_under(curve, cache_taken((uint64_t)requested_bytes))
                                : NULL;
}

const struct point *curve_point_under(const Curve *curve, struct condition condition)
{
    struct point wanted = {.condition = condition};
    if (condition.kind == PRESSURE_CLOCK_TEST)
        return same_condition(curve->clock_test.condition, condition) ? &curve->clock_test : NULL;
    return bsearch(&wanted, curve->points, curve->all_count, sizeof wanted, by_condition);
}

const struct point *curve_point_beside(const Curve *curve, const char *command)
{
    EACH_OF (point, curve_points_of(curve, PRESSURE_NEIGHBOUR)) {
        g_autofree char *own_command = neighbour_command(curve->header, point->condition);
        if (strcmp(own_command, command) == 0)
            return point;
    }
    return NULL;
}

const struct point *curve_point_like(const Curve *curve, const Curve *other,
                                     const struct point *point)
{
    g_autofree char *command = neighbour_command(other->header, point->condition);
    const double ALIKE = 1.3; /* of the bandits' rates */
    const struct point *like =
        command ? curve_point_beside(curve, command) : curve_point_under(curve, point->condition);
    return like && fabs(log(like->gb_per_s / point->gb_per_s)) > log(ALIKE) ? NULL : like;
}

char *curve_label(const Curve *curve, const char *key)
{
    for (size_t i = 0; i < curve->header->n_labels; i++) {
        g_autofree char *found = text_from_bytes(curve->header->labels[i]->key);
        if (strcmp(found, key) == 0)
            return text_from_bytes(curve->header->labels[i]->value);
    }
    return NULL;
}

const char *curve_cost_unit(const Curve *curve)
{
    if (!curve->has_cost)
        return NULL;
    return work_is_figure(curve->work)            ? "figure"
           : cost_is_cycles(&curve->tally->scope) ? "cycles"
                                                  : "ns";
}
