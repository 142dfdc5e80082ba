/* Makes a curve of a recording or a tally. */
#include "analysis/curve/work_choice.h"
#include "analysis/requests/join.h"
#include "base/statistics.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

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
        curve_measure_by(curve, WORK_RUN);
    else
        curve_choose_work(curve);
    return curve;
}

Curve *curve_of_visits(const Tally *tally, const char *name)
{
    Curve *curve = curve_new(tally, name);
    curve_measure_by(curve, WORK_NONE);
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
    curve_choose_work(curve);
    curve->cut_at_byte = reader_truncated(reader) ? reader_offset(reader) : 0;
    curve->complete = tally->is_under_way ||
                      (!curve->cut_at_byte && (tally->ended || header_is_original(tally->header)));
    curve->owned_tally = g_steal_pointer(&tally);
    curve->reader = reader_share(reader);
    return curve;
}

Curve *curve_open(const char *path, const struct analysis_options *options, GError **error)
{
    g_autoptr(Reader) reader = reader_open(path, error);
    return reader ? curve_read(reader, options, error) : NULL;
}
