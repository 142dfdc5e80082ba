#include "analysis/samples/tally.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

enum { MAX_NOTICES = 64 };

static bool choose_work(Tally *tally, const char *asked, GError **error)
{
    const PerfHeader__TargetSetup *target = tally->header->t_setup;
    tally->work_text = asked              ? text_valid(asked)
                       : target->has_work ? text_from_bytes(target->work)
                                          : g_strdup("auto");
    if (!work_parse(tally->work_text, &tally->work, error))
        return false;
    if (tally->work.kind == WORK_PROGRESS && tally->work.name)
        tally->scope.progress = UNSEEN_NAME;
    if (tally->work.kind == WORK_EVENT && asked) {
        tally->scope.roles.work_event = counter_named(tally->header, tally->work.name);
        if (tally->scope.roles.work_event < 0)
            return fail(error,
                        "the event `%s` was not recorded; `pirate dump` lists those that were",
                        tally->work.name);
    }
    if (work_is_figure(tally->work.kind) && asked) {
        g_autofree char *recorded = text_from_bytes(target->work);
        struct work_request kept;
        if (!work_parse(recorded, &kept, NULL) || !work_is_figure(kept.kind) ||
            strcmp(kept.name, tally->work.name) != 0)
            return fail(
                error,
                "that figure was not read from the runs' output; record again with --work=%s",
                asked);
    }
    if (tally->work.kind == WORK_FUNCTION && asked) {
        g_autofree char *recorded = text_from_bytes(target->work);
        const char *symbol = strchr(recorded, ':');
        if (!symbol || strcmp(symbol + 1, tally->work.name) != 0)
            return fail(error, "calls of `%s` were not counted; record again with --work=%s",
                        tally->work.name, asked);
    }
    return true;
}

Tally *tally_new(const PerfHeader *header, const struct analysis_options *options, GError **error)
{
    g_autoptr(Tally) tally = g_new0(Tally, 1);
    tally->header = message_copy(&header->base);
    tally->region_name = options->region ? text_valid(options->region) : NULL;
    tally->scope = (struct work_scope){.roles = counter_roles(header),
                                       .region = options->region ? UNSEEN_NAME : WHOLE_PROGRAM,
                                       .progress = ALL_PROGRESS};
    tally->is_compared = options->is_compared;
    tally->is_under_way = options->is_under_way;
    tally->progress_names = g_ptr_array_new_with_free_func(g_free);
    tally->region_names = g_ptr_array_new_with_free_func(g_free);
    tally->occupancy = occupancy_controls_for(header);
    tally->data_parts = data_parts_new();
    tally->runs = message_array_new();
    tally->sites = site_list_new();
    tally->notices = message_array_new();
    tally_restart(tally);
    if (!tally->header) {
        fail(error, "at byte %d: the header is damaged; copy the file again", STREAM_MAGIC_BYTES);
        return NULL;
    }
    return choose_work(tally, options->work, error) ? g_steal_pointer(&tally) : NULL;
}

void tally_restart(Tally *tally)
{
    series_free(tally->visits);
    series_free(tally->whole_runs);
    tally->visits = series_new(false);
    tally->whole_runs = series_new(true);
    tally->lingers_used = 0;
}

void tally_free(Tally *tally)
{
    if (!tally)
        return;
    series_free(tally->visits);
    series_free(tally->whole_runs);
    g_ptr_array_unref(tally->progress_names);
    g_ptr_array_unref(tally->region_names);
    g_array_unref(tally->data_parts);
    g_array_unref(tally->sites);
    g_ptr_array_unref(tally->runs);
    g_ptr_array_unref(tally->notices);
    message_free(tally->header);
    g_free(tally->work_text);
    g_free(tally->region_name);
    g_free(tally);
}

static void add_name(Tally *tally, const Name *name)
{
    data_parts_add(tally->data_parts, name);
    bool is_region = name->kind == NAME__KIND__REGION;
    if (name->id > MAX_NAMES || (!is_region && name->kind != NAME__KIND__PROGRESS))
        return;
    GPtrArray *names = is_region ? tally->region_names : tally->progress_names;
    if (names->len <= name->id)
        g_ptr_array_set_size(names, (int)name->id + 1);
    g_free(names->pdata[name->id]);
    const char *text = names->pdata[name->id] = text_from_bytes(name->text);

    if (!is_region) {
        if (tally->work.kind == WORK_PROGRESS && g_strcmp0(tally->work.name, text) == 0)
            tally->scope.progress = (int)name->id;
    } else if (g_strcmp0(tally->region_name, text) == 0) {
        tally->scope.region = (int)name->id;
    } else if (tally->scope.region == WHOLE_PROGRAM) {
        /* All that came before the first region was set-up. */
        tally->scope.region = ANY_REGION;
        tally_restart(tally);
    }
}

static void keep_copy(GPtrArray *copies, const ProtobufCMessage *message)
{
    void *copy = message_copy(message);
    if (copy)
        g_ptr_array_add(copies, copy);
}

static void add_news(Tally *tally, const PerfCtrDump *frame)
{
    for (size_t i = 0; i < frame->n_names; i++)
        add_name(tally, frame->names[i]);
    for (size_t i = 0; i < frame->n_sites; i++)
        site_list_add(tally->sites, frame->sites[i]);
    for (size_t i = 0; i < frame->n_notices && tally->notices->len < MAX_NOTICES; i++)
        keep_copy(tally->notices, &frame->notices[i]->base);
    tally->marks += frame->n_marks;
    tally->peak_rss_bytes =
        MAX(tally->peak_rss_bytes, frame->has_peak_bytes ? frame->peak_bytes : frame->rss_bytes);
    if (frame->finished_run && tally->runs->len < MAX_RUNS) {
        keep_copy(tally->runs, &frame->finished_run->base);
        tally->peak_rss_bytes = MAX(tally->peak_rss_bytes, frame->finished_run->peak_rss_bytes);
    }
    if (frame->end) {
        tally->ended = true;
        tally->end = (End){.cause = frame->end->cause, .status = frame->end->status};
    }
}

static uint32_t sweep_of(Tally *tally, const PerfCtrDump *frame)
{
    if (!header_is_original(tally->header))
        return frame->sweep;
    if (tally->measurements == 1)
        tally->original_first_size = frame_requested_bytes(frame);
    else if (frame_requested_bytes(frame) == tally->original_first_size)
        tally->original_sweep++;
    return tally->original_sweep;
}

bool tally_add(Tally *tally, const PerfCtrDump *frame, GError **error)
{
    add_news(tally, frame);
    if (!frame_is_measurement(frame))
        return true;
    tally->measurements++;
    tally->figure_has_unit |= frame->figure_has_unit;
    occupancy_add_controls(&tally->occupancy, frame);
    bool whole = frame->kind == PERF_CTR_DUMP__KIND__WHOLE_RUN;
    if (!whole)
        tally->settle_ns = frame->settle_ns;
    if (frame->kind == PERF_CTR_DUMP__KIND__LINGER) {
        if (!sample_fault(tally->header, &tally->scope.roles, frame)) {
            tally->lingers_used++;
            series_add_linger(tally->visits, &tally->scope, frame);
        }
        return true;
    }
    if (!is_clock_test(frame) &&
        sample_fault(tally->header, &tally->scope.roles, frame) != FINDING_IDLE)
        tally->program_cost[whole] += window_cost(&tally->scope, frame);
    struct series *series = whole ? tally->whole_runs : tally->visits;
    return series_add(series, tally->header, &tally->scope, frame, sweep_of(tally, frame)) ||
           fail(error, "more than %d sizes, which is the limit", MAX_SIZES);
}

/* A compressor reads evenly and writes in lumps; a generator only writes. */
static enum work steadier_io(const Tally *tally)
{
    const double CLEARLY_LESS = 0.7;
    const struct work_census *read = &tally->visits->census[WORK_READ],
                             *written = &tally->visits->census[WORK_WRITTEN];
    bool reads = work_is_steady(read, WORK_READ), writes = work_is_steady(written, WORK_WRITTEN);
    if (reads != writes)
        return reads ? WORK_READ : WORK_WRITTEN;
    return written->roughness < CLEARLY_LESS * read->roughness ? WORK_WRITTEN : WORK_READ;
}

size_t tally_candidates(const Tally *tally, enum work candidates[WORK_COUNT])
{
    if (tally->work.kind != WORK_AUTO) {
        candidates[0] = work_is_io(tally->work.kind) ? steadier_io(tally) : tally->work.kind;
        return 1;
    }
    /* One region's own passes say more of it than the whole program's progress. */
    bool named = tally->region_name != NULL;
    /* A server's other reads, as of its files, change as it warms up. */
    bool serves = tally->header->t_setup->has_client;
    const enum work order[] = {WORK_INSTRUCTIONS,
                               named ? WORK_REGION : WORK_PROGRESS,
                               named ? WORK_PROGRESS : WORK_REGION,
                               WORK_REQUESTS,
                               serves ? WORK_SOCKET : steadier_io(tally),
                               serves ? steadier_io(tally) : WORK_SOCKET,
                               WORK_PACE,
                               WORK_RUN};
    memcpy(candidates, order, sizeof order);
    return G_N_ELEMENTS(order);
}

enum work tally_steady_work(const Tally *tally)
{
    enum work candidates[WORK_COUNT];
    size_t count = tally_candidates(tally, candidates);
    for (size_t i = 0; i < count; i++)
        if (work_is_steady(&tally->visits->census[candidates[i]], candidates[i]))
            return candidates[i];
    return WORK_NONE;
}

bool tally_may_go_by_changes(const Tally *tally)
{
    enum work steady = tally_steady_work(tally);
    return header_has_sweep(tally->header) && !tally->is_compared &&
           (tally->work.kind == WORK_PACE ||
            (tally->work.kind == WORK_AUTO && (steady == WORK_PACE || steady == WORK_NONE)));
}

enum settling tally_settling(const Tally *tally, enum work kind)
{
    return kind < WORK_RUN && header_has_sweep(tally->header)
               ? settling_judge(&tally->visits->settling[kind])
               : SETTLING_UNKNOWN;
}

bool run_was_measured(const Run *run)
{
    return run->kind == RUN__KIND__SWEEPING || run->kind == RUN__KIND__WHOLE;
}

bool later_runs_did_less(const Tally *tally)
{
    /* The first run bore the pirates too, so it is set against the dearest of the rest. */
    const double FAR_LESS = 0.3;
    const Run *first = NULL;
    double dearest = NAN;
    for (size_t i = 0; i < tally->runs->len; i++) {
        const Run *run = tally->runs->pdata[i];
        if (!run_was_measured(run) || !run->has_status || run->status != 0)
            continue;
        if (first)
            dearest = fmax(dearest, (double)run->cpu_ns);
        else
            first = run;
    }
    return first && dearest < FAR_LESS * (double)first->cpu_ns;
}

double stolen_share(const PerfHeader *header, const HostState *before, const HostState *after,
                    double span_ns)
{
    return ((double)after->steal_ns - (double)before->steal_ns) /
           (span_ns * cpus_measuring(header));
}
