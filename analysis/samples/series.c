#include "analysis/samples/series.h"

#include <math.h>

struct series *series_new(bool whole_runs)
{
    struct series *series = g_new0(struct series, 1);
    series->whole_runs = whole_runs;
    series->least_figure = series->most_figure = NAN;
    series->blocks = g_new0(struct blocks, WORK_COUNT);
    series->course = g_new0(struct blocks, WORK_COUNT);
    series->spared = g_new0(struct blocks, 1);
    series->settling = whole_runs ? NULL : g_new0(struct settling_test, WORK_RUN);
    series->at[series->conditions++] = g_new0(struct condition_tally, 1);
    return series;
}

void series_drop_workings(struct series *series)
{
    for (enum work kind = 0; series->blocks && kind < WORK_COUNT; kind++) {
        blocks_clear(&series->blocks[kind]);
        blocks_clear(&series->course[kind]);
    }
    for (enum work kind = 0; kind < WORK_RUN; kind++)
        adjacent_clear(&series->adjacent[kind]);
    if (series->spared)
        blocks_clear(series->spared);
    g_clear_pointer(&series->blocks, g_free);
    g_clear_pointer(&series->course, g_free);
    g_clear_pointer(&series->spared, g_free);
    g_clear_pointer(&series->settling, g_free);
}

void series_free(struct series *series)
{
    if (!series)
        return;
    for (size_t i = 0; i < series->conditions; i++) {
        data_sums_free(series->at[i]->start_up.data);
        data_sums_free(series->at[i]->later.data);
        g_free(series->at[i]);
    }
    series_drop_workings(series);
    g_free(series->other_cpus);
    ages_clear(&series->ages);
    g_free(series);
}

static void choose_baselines(struct series *series)
{
    size_t quiet = 0;
    for (size_t i = 0; i < series->conditions; i++)
        quiet = is_quiet_baseline(series->at[i]->condition) ? i : quiet;
    for (size_t i = 0; i < series->conditions; i++)
        series->baseline_of[i] =
            i != quiet && goes_by_quiet_baseline(series->at[i]->condition.kind) ? quiet : 0;
}

/* -1 past the limit. */
static int condition_index(struct series *series, struct condition condition)
{
    const uint64_t GOLDEN_RATIO = 0x9e3779b97f4a7c15; /* spreads evenly spaced levels */
    if (is_baseline(condition))
        return 0;
    size_t slot = ((condition.level + condition.kind) * GOLDEN_RATIO >> 40) % CONDITION_SLOTS;
    for (; series->index_by_hash[slot]; slot = (slot + 1) % CONDITION_SLOTS)
        if (same_condition(series->at[series->index_by_hash[slot]]->condition, condition))
            return series->index_by_hash[slot];
    size_t *of_its_class = condition.kind == PRESSURE_CACHE ? &series->sizes : &series->others;
    if (*of_its_class ==
        (condition.kind == PRESSURE_CACHE ? MAX_SIZES - 1 : MAX_CONDITIONS - MAX_SIZES))
        return -1;
    ++*of_its_class;
    series->at[series->conditions] = g_new0(struct condition_tally, 1);
    series->at[series->conditions]->condition = condition;
    series->index_by_hash[slot] = series->conditions++;
    choose_baselines(series);
    return series->index_by_hash[slot];
}

const struct condition_tally *series_at(const struct series *series, struct condition condition)
{
    size_t index = 0;
    while (!same_condition(series->at[index]->condition, condition))
        index++;
    return series->at[index];
}

/* What counters are set against: cost or, in a file that counted none, instructions. */
static double sample_exposure(const struct work_scope *scope, const PerfCtrDump *frame)
{
    int instructions = scope->roles.target[ROLE__INSTRUCTIONS];
    if (cost_is_cycles(scope) || frame->has_cpu_ns || instructions < 0)
        return window_cost(scope, frame);
    return (double)frame->t_sample->ctr[instructions];
}

static void add_totals(const struct work_scope *scope, struct totals *totals,
                       const PerfCtrDump *frame)
{
    double exposure = sample_exposure(scope, frame);
    totals->samples++;
    totals->exposure += exposure;
    totals->cpu_taken_ns += (double)frame->cpu_taken_ns;
    totals->bandit_bytes += (double)frame->bandit_bytes;
    totals->neighbour_cpu_ns += (double)frame->neighbour_cpu_ns;
    totals->cpu_ns += (double)frame->cpu_ns;
    totals->elapsed_ns += (double)frame->elapsed_ns;
    for (size_t i = 0; i < frame->t_sample->n_ctr; i++) {
        if (!sample_counted(frame->t_sample, (int)i))
            continue;
        totals->counters[i].sum += (double)frame->t_sample->ctr[i];
        totals->counters[i].exposure += exposure;
    }
    const int *index_of = scope->roles.pirate;
    if (index_of[ROLE__CYCLES] < 0)
        return;
    for (size_t pirate = 0; pirate < frame->n_p_sample; pirate++)
        for (int role = 0; role < ROLE_COUNT; role++)
            if (sample_counted(frame->p_sample[pirate], index_of[role]) &&
                !(frame->other_loop && (role == ROLE__CYCLES || role == ROLE__INSTRUCTIONS)))
                totals->pirate[role] += (double)frame->p_sample[pirate]->ctr[index_of[role]];
    if (sample_counted(frame->p_sample[0], index_of[ROLE__LLC_MISSES]))
        totals->pirate_lines += (double)frame->pirate_lines;
}

/* One sample on its way into a series. */
struct entry {
    const PerfCtrDump *frame;
    size_t condition;
    struct totals *totals; /* NULL for a rejected sample */
    bool start_up;
    double cost;
    double log_core_ticks;
    double cost_before; /* that went unmeasured since the sample before, as in settling */
    bool apart;
};

static void add_to_course(struct blocks *course, const struct entry *entry, struct cell cell)
{
    if (course->count > 0)
        blocks_spend(course, entry->cost_before);
    blocks_begin_sweep(course, 0);
    blocks_spend(course, cell.cost);
    if (isnan(cell.work))
        return;
    if (entry->totals)
        blocks_add(course, entry->condition, cell);
    else if (entry->apart)
        blocks_add_apart(course, cell);
}

static void add_work(const struct work_scope *scope, struct series *series,
                     const struct entry *entry, enum work kind)
{
    double work = sample_work(scope, entry->frame, kind),
           cost = sample_cost_for(scope, entry->frame, kind);
    bool of_the_job = !is_clock_test(entry->frame);
    if (of_the_job) {
        struct cell *part = entry->start_up ? &series->start_up[kind] : &series->later[kind];
        *part = (struct cell){part->cost + cost, part->work + fmax(work, 0)};
        bool lost_by_chance = kind == WORK_PACE && references_failed(entry->frame);
        series->cost_at_work[kind] += shows_work(kind, work) || lost_by_chance ? entry->cost : 0;
        if (!lost_by_chance)
            work_census_add(&series->census[kind], kind, work);
    }
    add_to_course(&series->course[kind], entry, (struct cell){cost, work});
    if (kind < WORK_RUN)
        adjacent_add(&series->adjacent[kind], entry->condition,
                     (struct cell){entry->totals && !entry->start_up ? cost : 0, work},
                     series->cost);
    if (!entry->start_up)
        blocks_spend(&series->blocks[kind], cost);
    if (!entry->totals || isnan(work))
        return;
    entry->totals->work[kind].sum += work;
    entry->totals->work[kind].exposure += cost > 0 ? cost : sample_exposure(scope, entry->frame);
    if (entry->start_up)
        return;
    blocks_add(&series->blocks[kind], entry->condition,
               (struct cell){cost, work, entry->log_core_ticks});
    if (kind == WORK_RUN && spared_share(entry->frame) > 0)
        blocks_add(series->spared, entry->condition,
                   (struct cell){cost * spared_share(entry->frame)});
    if (of_the_job && entry->frame->has_previous_bytes && kind < WORK_RUN && cost > 0 && work > 0) {
        settling_add_visit(&series->settling[kind], entry->condition,
                           (double)entry->frame->previous_bytes, cost / work);
        series->baseline_counted[kind] = entry->condition == 0;
    }
}

static void add_probes(struct series *series, const struct entry *entry, uint32_t sweep)
{
    struct occupancy_sums held = occupancy_of(entry->frame);
    occupancy_pool(&entry->totals->occupancy, &held);
    struct touch_sums touches = touches_of(entry->frame);
    touches_pool(&entry->totals->touches, &touches);
    struct change_sums changes = changes_of(entry->frame);
    changes_pool(&entry->totals->changes, &changes);
    if (held.weight > 0)
        data_sums_add(&entry->totals->data, entry->frame, held.weight,
                      held.false_bytes / fmax(held.resident_bytes - held.held_bytes, 1));
    if (entry->start_up)
        return;
    stretches_add(&series->stretches, &held, sweep, entry->condition == 0);
    ages_add(&series->ages, entry->frame, entry->condition == 0,
             series->at[entry->condition]->age_exposure);
}

static void add_other_cpus(struct series *series, const PerfHeader *header,
                           const PerfCtrDump *frame)
{
    size_t count = frame->n_other_cpus_checks;
    if (count == 0 || count + 1 != header->t_setup->n_cpus || count != frame->n_other_cpus_apart)
        return;
    if (!series->other_cpus)
        series->other_cpus = g_new0(struct cpu_checks, count);
    for (size_t i = 0; i < count; i++) {
        series->other_cpus[i].made += frame->other_cpus_checks[i];
        series->other_cpus[i].apart += frame->other_cpus_apart[i];
    }
}

static void open_sweep(struct series *series, uint64_t key, uint64_t settle_ns)
{
    if (series->sweep_key == key)
        return;
    series->sweep_key = key;
    blocks_begin_sweep(series->spared, settle_ns);
    for (enum work kind = 0; kind < WORK_COUNT; kind++)
        blocks_begin_sweep(&series->blocks[kind], settle_ns);
}

/* Returns the time since the visit before, in lengths of this one. */
static double pass_time(struct series *series, const PerfCtrDump *frame)
{
    bool same_run = series->runs > 0 && frame->run == series->latest_run;
    double since_ns = (double)frame->monotonic_ns - (double)series->latest_end_ns;
    series->runs += !same_run;
    series->latest_run = frame->run;
    series->latest_end_ns = frame->monotonic_ns + frame->elapsed_ns;
    return same_run && !series->whole_runs && frame->elapsed_ns && since_ns > 0
               ? since_ns / (double)frame->elapsed_ns
               : 0;
}

/* The core's speed is noise only where the pressure has no part in it. It may have where that is
 * not on the cache, or where a pirate or the target's other threads share the core. */
static double log_core_ticks(const PerfHeader *header, const PerfCtrDump *frame)
{
    bool is_noise =
        is_of_the_cache(frame) && !header->p_setup->sibling && header->t_setup->n_cpus <= 1;
    return is_noise && frame->core_ticks ? log((double)frame->core_ticks) : NAN;
}

bool series_add(struct series *series, const PerfHeader *header, const struct work_scope *scope,
                const PerfCtrDump *frame, uint32_t sweep)
{
    bool whole = series->whole_runs;
    int condition = condition_index(series, frame_condition(frame));
    if (condition < 0)
        return false;
    struct entry entry = {frame,
                          condition,
                          NULL,
                          !whole && sweep == 0,
                          sample_cost(scope, frame),
                          log_core_ticks(header, frame)};
    entry.cost_before = entry.cost * pass_time(series, frame);
    enum finding_kind fault = sample_fault(header, &scope->roles, frame);
    entry.apart = fault == FINDING_APART;
    for (enum work kind = 0; !whole && kind < WORK_RUN; kind++) {
        settling_set_time(&series->settling[kind], frame->settle_ns);
        series->baseline_counted[kind] = false;
    }
    if (scope->region != WHOLE_PROGRAM && entry.cost <= 0 && fault != FINDING_IDLE)
        return true;

    struct condition_tally *at = series->at[condition];
    at->neighbour_status = MAX(at->neighbour_status, frame->neighbour_status);
    series->samples++;
    series->faults[fault]++;
    series->multiplexed += sample_multiplexed(frame->t_sample);
    series->thread_counts += frame->has_several_busy;
    series->several_busy += frame->several_busy;
    series->cpu_ns += (double)frame->cpu_ns;
    series->kernel_ns += (double)frame->kernel_ns;
    series->without_figure += fault == FINDING_NONE && !frame_has_figure(frame);
    if (fault == FINDING_NONE && frame_has_figure(frame)) {
        series->least_figure = fmin(series->least_figure, frame->figure);
        series->most_figure = fmax(series->most_figure, frame->figure);
    }
    if (fault == FINDING_NONE) {
        series->waits += !is_clock_test(frame) && waited_in_regions(frame);
        at->probes += frame->held_probes;
        at->cached_bytes += (double)frame->held_hits * (double)frame->walked_bytes;
        entry.totals = entry.start_up ? &at->start_up : &at->later;
        add_totals(scope, entry.totals, frame);
        add_other_cpus(series, header, frame);
        if (frame->probes || frame->occupancy)
            add_probes(series, &entry, sweep);
    } else {
        at->rejected++;
    }
    if (fault == FINDING_IDLE)
        return true;
    series->cost += is_clock_test(frame) ? 0 : entry.cost;
    if (!entry.start_up)
        open_sweep(series, sweep_key(frame, sweep), frame->settle_ns);
    for (enum work kind = whole ? WORK_RUN : 0; kind < (whole ? WORK_COUNT : WORK_RUN); kind++)
        add_work(scope, series, &entry, kind);
    return true;
}

void series_add_linger(struct series *series, const struct work_scope *scope,
                       const PerfCtrDump *frame)
{
    struct occupancy_sums held = occupancy_of(frame);
    occupancy_pool(&series->lingering, &held);
    stretches_add(&series->stretches, &held, frame->sweep, false);
    ages_add(&series->ages, frame, true, series->at[0]->age_exposure);
    for (enum work kind = 0; kind < WORK_RUN; kind++) {
        double cost = sample_cost(scope, frame), work = sample_work(scope, frame, kind);
        if (series->baseline_counted[kind] && cost > 0 && work > 0)
            settling_add_linger(&series->settling[kind], cost / work);
        adjacent_add(&series->adjacent[kind], 0, (struct cell){cost, work}, series->cost);
    }
}
