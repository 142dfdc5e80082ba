#include "analysis/tally.h"

#include "analysis/text.h"

#include <math.h>
#include <string.h>

enum { MAX_NOTICES = 64 };

static struct series *series_new(void)
{
    struct series *series = g_new0(struct series, 1);
    series->at[series->sizes++] = g_new0(struct size_tally, 1);
    return series;
}

static void series_free(struct series *series)
{
    if (!series)
        return;
    for (size_t i = 0; i < series->sizes; i++)
        g_free(series->at[i]);
    for (enum work kind = 0; kind < WORK_COUNT; kind++)
        blocks_clear(&series->blocks[kind]);
    g_free(series);
}

/* -1 past the limit. */
static int size_index(struct series *series, uint32_t requested_bytes)
{
    if (requested_bytes == 0)
        return 0;
    size_t slot = (requested_bytes * UINT64_C(0x9e3779b97f4a7c15) >> 40) % SIZE_SLOTS;
    for (; series->index_by_hash[slot]; slot = (slot + 1) % SIZE_SLOTS)
        if (series->at[series->index_by_hash[slot]]->requested_bytes == requested_bytes)
            return series->index_by_hash[slot];
    if (series->sizes == MAX_SIZES)
        return -1;
    series->at[series->sizes] = g_new0(struct size_tally, 1);
    series->at[series->sizes]->requested_bytes = requested_bytes;
    return series->index_by_hash[slot] = series->sizes++;
}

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
    tally->progress_names = g_ptr_array_new_with_free_func(g_free);
    tally->region_names = g_ptr_array_new_with_free_func(g_free);
    tally->runs = message_array_new();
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
    tally->visits = series_new();
    tally->whole_runs = series_new();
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
    g_ptr_array_unref(tally->runs);
    g_ptr_array_unref(tally->notices);
    message_free(tally->header);
    g_free(tally->work_text);
    g_free(tally->region_name);
    g_free(tally);
}

static void add_name(Tally *tally, const Name *name)
{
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
    for (size_t i = 0; i < frame->n_notices && tally->notices->len < MAX_NOTICES; i++)
        keep_copy(tally->notices, &frame->notices[i]->base);
    tally->marks += frame->n_marks;
    tally->peak_rss_bytes = MAX(tally->peak_rss_bytes, frame->rss_bytes);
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

/* What counters are set against: cost or, in a file that counted none, instructions. */
static double sample_exposure(const Tally *tally, const PerfCtrDump *frame)
{
    int instructions = tally->scope.roles.target[ROLE__INSTRUCTIONS];
    if (cost_is_cycles(&tally->scope) || frame->has_cpu_ns || instructions < 0)
        return window_cost(&tally->scope, frame);
    return (double)frame->t_sample->ctr[instructions];
}

static void add_totals(const Tally *tally, struct totals *totals, const PerfCtrDump *frame)
{
    double exposure = sample_exposure(tally, frame);
    totals->samples++;
    totals->exposure += exposure;
    totals->cpu_ns += (double)frame->cpu_ns;
    totals->elapsed_ns += (double)frame->elapsed_ns;
    for (size_t i = 0; i < frame->t_sample->n_ctr; i++) {
        if (!sample_counted(frame->t_sample, (int)i))
            continue;
        totals->counters[i].sum += (double)frame->t_sample->ctr[i];
        totals->counters[i].exposure += exposure;
    }
    const int *index_of = tally->scope.roles.pirate;
    if (index_of[ROLE__CYCLES] < 0)
        return;
    for (size_t pirate = 0; pirate < frame->n_p_sample; pirate++)
        for (int role = 0; role < ROLE_COUNT; role++)
            if (sample_counted(frame->p_sample[pirate], index_of[role]))
                totals->pirate[role] += (double)frame->p_sample[pirate]->ctr[index_of[role]];
    if (sample_counted(frame->p_sample[0], index_of[ROLE__LLC_MISSES]))
        totals->pirate_lines += (double)frame->pirate_lines;
}

/* One sample on its way into a series. */
struct entry {
    const PerfCtrDump *frame;
    size_t size;
    struct totals *totals; /* NULL for a rejected sample */
    bool start_up;
    double cost;
};

static void add_work(const Tally *tally, struct series *series, const struct entry *entry,
                     enum work kind)
{
    double work = sample_work(&tally->scope, entry->frame, kind);
    work_census_add(&series->census[kind], work);
    if (!entry->start_up)
        blocks_spend(&series->blocks[kind], entry->cost);
    if (!entry->totals || isnan(work))
        return;
    entry->totals->work[kind].sum += work;
    entry->totals->work[kind].exposure +=
        entry->cost > 0 ? entry->cost : sample_exposure(tally, entry->frame);
    if (!entry->start_up)
        blocks_add(&series->blocks[kind], entry->size, (struct cell){entry->cost, work});
}

static void open_sweep(struct series *series, uint64_t key, uint64_t settle_ns)
{
    if (series->sweep_key == key + 1)
        return;
    series->sweep_key = key + 1;
    for (enum work kind = 0; kind < WORK_COUNT; kind++)
        blocks_begin_sweep(&series->blocks[kind], settle_ns);
}

static void add_sample(Tally *tally, struct series *series, size_t size, const PerfCtrDump *frame)
{
    bool whole = series == tally->whole_runs;
    uint32_t sweep = sweep_of(tally, frame);
    struct entry entry = {frame, size, NULL, !whole && sweep == 0,
                          sample_cost(&tally->scope, frame)};
    enum fault fault = sample_fault(tally->header, &tally->scope.roles, frame);
    if (tally->scope.region != WHOLE_PROGRAM && entry.cost <= 0 && fault != FAULT_IDLE)
        return;

    struct size_tally *at = series->at[size];
    series->samples++;
    series->faults[fault]++;
    series->multiplexed += sample_multiplexed(frame->t_sample);
    series->cpu_ns += (double)frame->cpu_ns;
    series->kernel_ns += (double)frame->kernel_ns;
    series->trickles += io_is_a_trickle(frame);
    if (fault == FAULT_NONE) {
        at->probes += frame->held_probes;
        at->cached_bytes += (double)frame->held_hits * (double)frame->walked_bytes;
        entry.totals = entry.start_up ? &at->start_up : &at->later;
        add_totals(tally, entry.totals, frame);
    } else {
        at->rejected++;
    }
    if (fault == FAULT_IDLE)
        return;
    if (!entry.start_up)
        open_sweep(series, (uint64_t)(whole ? 0 : frame->run) << 31 ^ sweep, frame->settle_ns);
    for (enum work kind = whole ? WORK_RUN : 0; kind < (whole ? WORK_COUNT : WORK_RUN); kind++)
        add_work(tally, series, &entry, kind);
}

bool tally_add(Tally *tally, const PerfCtrDump *frame, GError **error)
{
    add_news(tally, frame);
    if (!frame_is_measurement(frame))
        return true;
    tally->measurements++;
    bool whole = frame->kind == PERF_CTR_DUMP__KIND__WHOLE_RUN;
    if (!whole) {
        tally->settle_ns = frame->settle_ns;
        tally->settling = !frame->has_settled ? SETTLING_UNKNOWN
                          : frame->settled    ? SETTLING_HOLDS
                                              : SETTLING_FAILS;
    }
    if (frame->kind == PERF_CTR_DUMP__KIND__LINGER) {
        tally->lingers_used += !sample_fault(tally->header, &tally->scope.roles, frame);
        return true;
    }
    struct series *series = whole ? tally->whole_runs : tally->visits;
    int size = size_index(series, frame_requested_bytes(frame));
    if (size < 0)
        return fail(error, "more than %d sizes, which is the limit", MAX_SIZES);
    add_sample(tally, series, size, frame);
    return true;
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
    const enum work order[] = {WORK_INSTRUCTIONS, named ? WORK_REGION : WORK_PROGRESS,
                               named ? WORK_PROGRESS : WORK_REGION, steadier_io(tally), WORK_RUN};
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
