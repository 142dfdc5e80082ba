#include "analysis/show/plot/timeline.h"

#include "base/statistics.h"
#include "base/text.h"

#include <math.h>

/* A long recording is pooled into this many moments, and shows its first marks. */
enum { BINS = 400, SHOWN_MARKS = 100 };

/* What the target held takes more samples to tell, so it has fewer moments. */
enum { HELD_BINS = 16 };
enum band { BASELINE, LOWER, UPPER, BANDS };

struct timeline {
    const Curve *curve;
    Chart *chart;
    bool timed, by_work;
    uint64_t samples;
    double first, last; /* seconds, or numbers of samples */
    struct {
        struct cell cells[BANDS];
        bool rejected;
    } bins[BINS];
    struct occupancy_sums held[HELD_BINS][BANDS];
    struct touch_sums touches[HELD_BINS][BANDS];
};

static bool is_shown(const struct timeline *timeline, const PerfCtrDump *frame)
{
    const Curve *curve = timeline->curve;
    bool whole = curve->series == curve->tally->whole_runs;
    return frame_is_measurement(frame) && is_of_the_cache(frame) &&
           whole == (frame->kind == PERF_CTR_DUMP__KIND__WHOLE_RUN);
}

static double seconds_in(const struct timeline *timeline, uint64_t monotonic_ns)
{
    return ((double)monotonic_ns - (double)timeline->curve->header->monotonic_ns) / 1e9;
}

static double moment_of(struct timeline *timeline, const PerfCtrDump *frame)
{
    return timeline->timed ? seconds_in(timeline, frame->monotonic_ns)
                           : (double)timeline->samples++;
}

static bool find_span(const PerfCtrDump *frame, void *context, G_GNUC_UNUSED GError **error)
{
    struct timeline *timeline = context;
    if (is_shown(timeline, frame)) {
        double moment = moment_of(timeline, frame);
        timeline->first = fmin(timeline->first, moment);
        timeline->last = fmax(timeline->last, moment);
    }
    return true;
}

static void add_marks(struct timeline *timeline, const PerfCtrDump *frame)
{
    GArray *rules = timeline->chart->rules;
    for (size_t i = 0; i < frame->n_marks && rules->len < SHOWN_MARKS; i++) {
        struct rule rule = {seconds_in(timeline, frame->marks[i]->monotonic_ns),
                            text_from_bytes(frame->marks[i]->text), NO_TRACE};
        g_array_append_val(rules, rule);
    }
}

static bool add_frame(const PerfCtrDump *frame, void *context, G_GNUC_UNUSED GError **error)
{
    struct timeline *timeline = context;
    const Curve *curve = timeline->curve;
    const struct work_scope *scope = &curve->tally->scope;
    add_marks(timeline, frame);
    if (!is_shown(timeline, frame))
        return true;
    double share =
        (moment_of(timeline, frame) - timeline->first) / (timeline->last - timeline->first);
    size_t bin = share > 0 ? (size_t)lround(fmin(share, 1) * (BINS - 1)) : 0;
    double bytes = frame_requested_bytes(frame);
    double largest = curve->count ? curve->points[curve->count - 1].requested_bytes : 0;
    enum band band = bytes == 0 ? BASELINE : bytes <= largest / 2 ? LOWER : UPPER;
    struct cell *cell = &timeline->bins[bin].cells[band];
    struct cell sample = {(double)frame->cpu_ns, (double)frame->elapsed_ns};
    if (timeline->by_work)
        sample = (struct cell){sample_cost_for(scope, frame, curve->work),
                               sample_work(scope, frame, curve->work)};
    if (sample_fault(curve->header, &scope->roles, frame)) {
        timeline->bins[bin].rejected = true;
        return true;
    }
    occupancy_add(&timeline->held[bin * HELD_BINS / BINS][band], frame);
    struct touch_sums touches = touches_of(frame);
    touches_pool(&timeline->touches[bin * HELD_BINS / BINS][band], &touches);
    if (!isnan(sample.work)) {
        cell->cost += sample.cost;
        cell->work += sample.work;
    }
    return true;
}

static const char *const LABELS[BANDS + 1] = {"baseline", "smaller sizes", "larger sizes",
                                              "rejected"};

/* Its place is left to the caller. With no figure, its value is NAN. */
static struct dot probed_dot(const struct timeline *timeline, enum timeline_subject subject,
                             size_t bin, enum band band)
{
    const double MIB = 1 << 20, MILLION = 1e6;
    const Tally *tally = timeline->curve->tally;
    if (subject == TIMELINE_MISSES) {
        struct misses misses =
            misses_times(misses_per_second(&timeline->touches[bin][band], true), 1 / MILLION);
        return (struct dot){0, misses.value, misses.low, misses.high};
    }
    struct occupancy held = occupancy_estimate(&timeline->held[bin][band], &tally->occupancy);
    bool tells =
        !occupancy_is_vague(held) || occupancy_is_useful(held, tally->header->p_setup->cache_size);
    return (struct dot){0, tells ? held.bytes / MIB : NAN, held.low_bytes / MIB,
                        held.high_bytes / MIB};
}

static void add_probed_traces(struct timeline *timeline, enum timeline_subject subject)
{
    for (enum band band = 0; band < BANDS; band++) {
        struct trace *trace =
            chart_add_trace(timeline->chart, g_strdup(LABELS[band]), TRACE_POINTS);
        for (size_t bin = 0; bin < HELD_BINS; bin++) {
            struct dot dot = probed_dot(timeline, subject, bin, band);
            /* The bands stand side by side, so that their whiskers do not cover each other. */
            double share = ((double)bin + (band + 1.5) / (BANDS + 2)) / HELD_BINS;
            dot.x = timeline->first + (timeline->last - timeline->first) * share;
            if (!isnan(dot.y))
                g_array_append_val(trace->dots, dot);
        }
        if (trace->dots->len == 0)
            g_clear_pointer(&trace->label, g_free);
    }
    timeline->chart->y.title =
        g_strdup(subject == TIMELINE_MISSES ? "million misses a second"
                                            : "cache that the target held (MiB)");
}

static void add_cost_traces(struct timeline *timeline)
{
    const struct point *baseline = curve_point_at(timeline->curve, 0);
    double unit =
        timeline->by_work && baseline && baseline->cost_per_work > 0 ? baseline->cost_per_work : 1;
    Chart *chart = timeline->chart;
    double values[BINS * BANDS];
    size_t count = 0;
    for (enum band band = 0; band <= BANDS; band++) {
        struct trace *trace = chart_add_trace(chart, g_strdup(LABELS[band]),
                                              band < BANDS ? TRACE_SCATTER : TRACE_RUG);
        for (size_t bin = 0; bin < BINS; bin++) {
            struct cell cell = timeline->bins[bin].cells[band % BANDS];
            struct dot dot = {timeline->first +
                                  (timeline->last - timeline->first) * (double)bin / (BINS - 1),
                              NAN, NAN, NAN};
            if (band < BANDS && cell.cost > 0 && cell.work > 0)
                dot.y = values[count++] = cell.cost / cell.work / unit;
            if (band < BANDS ? isfinite(dot.y) : timeline->bins[bin].rejected)
                g_array_append_val(trace->dots, dot);
        }
        if (trace->dots->len == 0)
            g_clear_pointer(&trace->label, g_free);
    }
    /* Outliers sit on the top edge, so that they do not flatten the rest. */
    double ceiling = 1.5 * quantile(values, count, 0.98);
    for (enum band band = 0; band < BANDS; band++)
        EACH_DOT (dot, &chart->traces[band])
            dot->y = fmin(dot->y, ceiling);
    chart->y.title = g_strdup(!timeline->by_work ? "CPUs kept busy"
                              : unit == 1        ? "cost per unit of work"
                                                 : "cost over the baseline's");
}

Chart *timeline_chart(const Curve *curve, enum timeline_subject subject, GError **error)
{
    g_autoptr(Chart) chart = chart_new();
    g_autofree struct timeline *timeline = g_new0(struct timeline, 1);
    timeline->curve = curve;
    timeline->chart = chart;
    timeline->timed = !header_is_original(curve->header);
    timeline->by_work = curve->work != WORK_NONE && !work_is_pace(curve->work) && curve->has_cost;
    timeline->first = timeline->last = NAN;
    if (!curve_each_frame(curve, find_span, timeline, error))
        return NULL;
    timeline->samples = 0;
    if (!curve_each_frame(curve, add_frame, timeline, error))
        return NULL;
    if (subject == TIMELINE_COST)
        add_cost_traces(timeline);
    else
        add_probed_traces(timeline, subject);
    chart->x.title = g_strdup(timeline->timed ? "time (s)" : "sample");
    chart->x.least = chart->y.least = 0;
    return g_steal_pointer(&chart);
}
