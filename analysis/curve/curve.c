#include "analysis/curve/curve.h"

#include "base/statistics.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void try_work(Curve *curve, enum work kind)
{
    static const struct blocks none;
    const Tally *tally = curve->tally;
    bool whole = kind == WORK_RUN || (kind == WORK_NONE && tally->visits->samples == 0);
    curve->work = kind;
    curve->series = whole && tally->whole_runs->samples ? tally->whole_runs : tally->visits;
    curve->work_steady = kind != WORK_NONE && work_is_steady(&curve->series->census[kind], kind);
    estimate_slowdowns(kind == WORK_NONE ? &none : &curve->series->blocks[kind], kind,
                       &curve->estimate);
}

static bool took_io_unasked(const Curve *curve)
{
    return work_is_io(curve->work) && curve->tally->work.kind == WORK_AUTO;
}

bool io_may_be_from_a_timer(const Curve *curve)
{
    return took_io_unasked(curve) && curve->series->trickles > curve->series->samples / 2;
}

bool io_covers_part_of_the_job(const Curve *curve)
{
    const double NEARLY_ALL = 0.97;
    return took_io_unasked(curve) && curve->estimate.cleaning.covered < NEARLY_ALL;
}

/* The first source that gives a curve; failing that, the one that came nearest. */
static void choose_work(Curve *curve)
{
    const Tally *tally = curve->tally;
    enum work candidates[WORK_COUNT];
    size_t count = tally_candidates(tally, candidates);
    for (size_t i = 0; i < count; i++) {
        try_work(curve, candidates[i]);
        bool outdone = tally->whole_runs->samples &&
                       (io_may_be_from_a_timer(curve) || io_covers_part_of_the_job(curve));
        if (tally->work.kind != WORK_AUTO ||
            (curve->work_steady && curve->estimate.has_curve && !outdone))
            return;
    }
    try_work(curve, tally->whole_runs->samples ? WORK_RUN : tally_steady_work(tally));
}

static int by_request(const void *left, const void *right)
{
    const struct point *a = left, *b = right;
    return (a->requested_bytes > b->requested_bytes) - (a->requested_bytes < b->requested_bytes);
}

static void add_points(Curve *curve)
{
    curve->points = g_new(struct point, curve->series->conditions);
    struct point_source source = {curve->tally, curve->series,      &curve->estimate,
                                  curve->work,  curve->work_steady, curve->has_cost};
    for (size_t index = 0; index < curve->series->conditions; index++) {
        struct point point = point_from(&source, index);
        if (point.samples + point.rejected > 0)
            curve->points[curve->count++] = point;
    }
    qsort(curve->points, curve->count, sizeof *curve->points, by_request);
    curve->samples_used = curve->series->faults[FAULT_NONE];
    if (curve->series == curve->tally->visits)
        curve->samples_used += curve->tally->lingers_used;
}

static double mean_or_nan(const struct moments *moments)
{
    return moments->count > 0 ? moments->mean : NAN;
}

static void summarise_runs(Curve *curve)
{
    struct moments elapsed = {0}, cpu = {0}, energy = {0}, control = {0}, sampled = {0};
    const Tally *tally = curve->tally;
    for (size_t i = 0; i < tally->runs->len; i++) {
        const Run *run = tally->runs->pdata[i];
        if (run->kind == RUN__KIND__CONTROL)
            moments_add(&control, (double)run->elapsed_ns);
        if (run->kind == RUN__KIND__SAMPLED_CONTROL)
            moments_add(&sampled, (double)run->elapsed_ns);
        if (!run_was_measured(run))
            continue;
        moments_add(&elapsed, (double)run->elapsed_ns);
        moments_add(&cpu, (double)run->cpu_ns);
        if (run->has_energy_uj)
            moments_add(&energy, (double)run->energy_uj / 1e6);
    }
    curve->runs = MAX((size_t)elapsed.count, (size_t)(tally->measurements > 0));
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

static Curve *build(const Tally *tally, const char *name, uint64_t cut_at_byte)
{
    Curve *curve = g_new0(Curve, 1);
    curve->name = text_valid(name);
    curve->tally = tally;
    curve->header = tally->header;
    curve->command = text_valid(tally->header->t_setup->command);
    curve->cut_at_byte = cut_at_byte;
    curve->complete = !cut_at_byte && (tally->ended || header_is_original(tally->header));
    curve->has_cost = cost_is_cycles(&tally->scope) || !header_is_original(tally->header);
    choose_work(curve);
    add_points(curve);
    summarise_runs(curve);
    curve->settling =
        tally_settling(tally, curve->work < WORK_RUN ? curve->work : tally_steady_work(tally));
    return curve;
}

Curve *curve_from_tally(const Tally *tally, const char *name)
{
    return build(tally, name, 0);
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

static bool read_frames(Reader *reader, Tally *tally, const struct analysis_options *options,
                        GError **error)
{
    if (!reader_each(reader, add_frame, tally, error))
        return false;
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
    if (!read_frames(reader, tally, options, error))
        return NULL;
    Curve *curve =
        build(tally, reader_name(reader), reader_truncated(reader) ? reader_offset(reader) : 0);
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
    reader_close(curve->reader);
    g_free(curve->points);
    g_free(curve->command);
    g_free(curve->name);
    g_free(curve);
}

const struct point *curve_worst_point(const Curve *curve)
{
    const struct point *worst = NULL;
    EACH_POINT (point, curve)
        if (point_counts(point) && (!worst || point->slowdown.value > worst->slowdown.value))
            worst = point;
    return worst;
}

size_t curve_upper_points(const Curve *curve, const struct point *points[MAX_SIZES])
{
    size_t count = 0;
    for (const struct point *point = curve->points + curve->count; point-- > curve->points;)
        if (point->trust == TRUST_YES &&
            point_taken_bytes(point) > (count ? point_taken_bytes(points[0]) / 2 : 0))
            points[count++] = point;
    return count;
}

const struct point *curve_speed_up(const Curve *curve)
{
    const double PLAINLY_FASTER = 0.9;
    EACH_POINT (point, curve)
        if (point_counts(point) && point->slowdown.value < PLAINLY_FASTER &&
            point->slowdown_high < 1)
            return point;
    return NULL;
}

const struct point *curve_point_at(const Curve *curve, double requested_bytes)
{
    struct point wanted = {.requested_bytes = requested_bytes};
    return bsearch(&wanted, curve->points, curve->count, sizeof wanted, by_request);
}

const struct point *curve_point_under(const Curve *curve, struct condition condition)
{
    return curve_point_at(curve, (double)condition.level);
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
    return cost_is_cycles(&curve->tally->scope) ? "cycles" : "ns";
}
