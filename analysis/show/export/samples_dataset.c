#include "analysis/show/export/dataset.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

#define OPTIONAL(field) value_counted(frame->has_##field, frame->field)

/* clang-format off */
#define COLUMNS(X) \
    X(recording, TEXT, "The recording's id", value_text(walk->source->id)) \
    X(sample, INTEGER, "The sample's number, from 0", value_counted(true, walk->samples++)) \
    X(file, TEXT, "The recording's path", value_text(curve->name)) \
    X(kind, TEXT, "visit, linger (the baseline after a long stay) or whole-run", \
      value_text(KINDS[frame->kind])) \
    X(run, INTEGER, "From 1", OPTIONAL(run)) \
    X(sweep, INTEGER, "From 0 in each run; the round of a whole run", OPTIONAL(sweep)) \
    X(requested_bytes, INTEGER, "Cache asked of the pirates", \
      value_counted(true, frame_requested_bytes(frame))) \
    X(held_bytes, INTEGER, "Cache that they held, by this sample's probes alone", \
      value_whole(sample_held_bytes(curve->header, frame))) \
    X(used, BOOLEAN, "Whether its evidence was good", value_flag(true, fault == FINDING_NONE)) \
    X(rejected, TEXT, "Why it was not", value_text(fault ? finding_row(fault)->code : NULL)) \
    X(monotonic_ns, INTEGER, "Its start, by CLOCK_MONOTONIC", OPTIONAL(monotonic_ns)) \
    X(wall_clock_ns, INTEGER, "The same, since the Unix epoch", OPTIONAL(wall_clock_ns)) \
    X(elapsed_ns, INTEGER, "Its length", OPTIONAL(elapsed_ns)) \
    X(cpu_ns, INTEGER, "CPU time of the target's process tree", OPTIONAL(cpu_ns)) \
    X(kernel_ns, INTEGER, "The part of that in the kernel, by the tick", OPTIONAL(kernel_ns)) \
    X(rss_bytes, INTEGER, "Resident memory, summed over processes", OPTIONAL(rss_bytes)) \
    X(work, REAL, "Units of the work that the curve uses", value_real(work)) \
    X(read_bytes, INTEGER, "Bytes read", OPTIONAL(read_bytes)) \
    X(written_bytes, INTEGER, "Bytes written", OPTIONAL(written_bytes)) \
    X(calls, INTEGER, "Calls of the counted function", OPTIONAL(calls)) \
    X(settle_ns, INTEGER, "Time allowed to settle", OPTIONAL(settle_ns)) \
    X(previous_bytes, INTEGER, "The size before this one", OPTIONAL(previous_bytes)) \
    X(settled, BOOLEAN, "Whether the visits so far showed the target settling", \
      value_flag(frame->has_settled, frame->settled)) \
    X(cache_checks, INTEGER, "Checks that the CPUs shared a cache", OPTIONAL(cache_checks)) \
    X(cache_apart, INTEGER, "Those that failed", OPTIONAL(cache_apart)) \
    X(pirate_lost_ns, INTEGER, "The most that a pirate did not run", OPTIONAL(pirate_lost_ns)) \
    X(target_lost_ns, INTEGER, "Time that the host took from the target", OPTIONAL(target_lost_ns)) \
    X(multiplexed, BOOLEAN, "Whether the target's counters were scaled", \
      value_flag(frame->t_sample->has_enabled_ns, sample_multiplexed(frame->t_sample))) \
    X(target_bytes, INTEGER, "Cache that the target held, by this sample's probes alone", \
      value_whole(held.bytes)) \
    X(target_bytes_low, INTEGER, "Lower end of its 95% interval", value_whole(held.low_bytes)) \
    X(target_bytes_high, INTEGER, "Upper end of its 95% interval", value_whole(held.high_bytes)) \
    X(figure, REAL, "The program's own figure; a time that had a unit is in nanoseconds", \
      value_real(frame->has_figure ? frame->figure : NAN)) \
    X(socket_bytes, INTEGER, "Bytes received from clients", OPTIONAL(socket_bytes)) \
    X(requests, INTEGER, "Logged requests that ended in it", OPTIONAL(requests_ended)) \
    X(misses_per_s, INTEGER, "Lines fetched from memory in a second, by this sample's probes alone", \
      value_whole(misses_per_second(&touches, true).value))

#define PRESSURE_COLUMNS(X) \
    X(pressure, TEXT, "bandwidth, neighbour or clock-test", value_text(pressure_name(condition.kind))) \
    X(level, INTEGER, "A percentage of the top rate or of the CPU; or which neighbour, from 0. A rate of 0 is the quiet baseline", \
      value_counted(true, condition.level)) \
    X(bandit_bytes, INTEGER, "Bytes that the bandits read", OPTIONAL(bandit_bytes)) \
    X(neighbour_cpu_ns, INTEGER, "CPU time of the neighbour", OPTIONAL(neighbour_cpu_ns))
/* clang-format on */

DEFINE_COLUMNS(columns_of_samples, COLUMNS)
#define ALL_COLUMNS(X) COLUMNS(X) PRESSURE_COLUMNS(X)
DEFINE_COLUMNS(columns_with_pressure, ALL_COLUMNS)

static const char *const KINDS[] = {"visit", "linger", "whole-run"};

struct walk {
    const struct source *source;
    row_visitor visit;
    void *context;
    bool of_cache;
    uint64_t samples;
};

static void add_name(GPtrArray *names, const char *prefix, const char *name, const char *suffix)
{
    g_autofree char *printable = text_printable(name);
    g_ptr_array_add(names, g_strconcat(prefix, printable, suffix, NULL));
}

static GPtrArray *counter_names(const Curve *curve)
{
    const PerfHeader *header = curve->header;
    const GPtrArray *points = curve->tally->progress_names, *regions = curve->tally->region_names;
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < header->t_setup->n_ctr; i++)
        add_name(names, "target_", header->t_setup->ctr[i]->name, "");
    for (size_t i = 0; i < header->p_setup->n_ctr; i++)
        add_name(names, "pirate_", header->p_setup->ctr[i]->name, "");
    for (size_t id = 0; id < points->len; id++)
        add_name(names, "progress_", points->pdata[id], "");
    for (size_t id = 1; id < regions->len; id++) {
        add_name(names, "region_", regions->pdata[id], "_ns");
        add_name(names, "region_", regions->pdata[id], "_ends");
    }
    return names;
}

static struct value element(const uint64_t *values, size_t count, size_t id)
{
    return value_counted(id < count, id < count ? values[id] : 0);
}

static void counter_values(const Curve *curve, const PerfCtrDump *frame, struct value *values)
{
    for (int i = 0; i < (int)frame->t_sample->n_ctr; i++)
        *values++ = value_counted(sample_counted(frame->t_sample, i), frame->t_sample->ctr[i]);
    for (int i = 0; i < (int)frame->p_sample[0]->n_ctr; i++) {
        uint64_t sum = 0;
        bool counted = true;
        for (size_t pirate = 0; pirate < frame->n_p_sample; pirate++) {
            sum += frame->p_sample[pirate]->ctr[i];
            counted &= sample_counted(frame->p_sample[pirate], i);
        }
        *values++ = value_counted(counted, sum);
    }
    for (size_t id = 0; id < curve->tally->progress_names->len; id++)
        *values++ = element(frame->progress, frame->n_progress, id);
    for (size_t id = 1; id < curve->tally->region_names->len; id++) {
        *values++ = element(frame->region_ns, frame->n_region_ns, id);
        *values++ = element(frame->region_ends, frame->n_region_ends, id);
    }
}

static bool visit_frame(const PerfCtrDump *frame, void *context, GError **error)
{
    struct walk *walk = context;
    const Curve *curve = walk->source->whole->curve;
    if (!frame_is_measurement(frame) || is_of_the_cache(frame) != walk->of_cache)
        return true;
    struct condition condition = frame_condition(frame);
    const struct work_scope *scope = &curve->tally->scope;
    enum finding_kind fault = sample_fault(curve->header, &scope->roles, frame);
    bool has_work = curve->work != WORK_NONE && !work_is_pace(curve->work) &&
                    (!work_is_whole(curve->work) || frame->kind == PERF_CTR_DUMP__KIND__WHOLE_RUN);
    double work = has_work ? sample_work(scope, frame, curve->work) : NAN;
    struct occupancy_sums probes = occupancy_of(frame);
    struct touch_sums touches = touches_of(frame);
    struct occupancy held = occupancy_estimate(&probes, &curve->tally->occupancy);
    struct value all[MAX_DATASET_COLUMNS], counters[2 * MAX_COUNTERS + 3 * (MAX_NAMES + 1)],
        *values = all;
    ALL_COLUMNS(COLUMN_VALUE)
    counter_values(curve, frame, counters);
    return walk->visit(&(struct row){all, counters}, walk->context, error);
}

static bool rows(const struct source *source, row_visitor visit, void *context, GError **error)
{
    return curve_each_frame(source->curve, visit_frame,
                            &(struct walk){source, visit, context, true}, error);
}

static bool pressure_rows(const struct source *source, row_visitor visit, void *context,
                          GError **error)
{
    return curve_each_frame(source->curve, visit_frame,
                            &(struct walk){source, visit, context, false}, error);
}

const struct dataset SAMPLES_DATASET = {
    .name = "samples",
    .meaning = "One row for each sample of the cache sweep, rejected ones included.",
    .columns = columns_of_samples,
    .scope_columns = 1,
    .key_columns = 2,
    .counters_table = "sample_counters",
    .counters_meaning =
        "Then `target_NAME` and `pirate_NAME` (summed over pirates) for each counter,\n"
        "`progress_NAME` for each progress point, and `region_NAME_ns` and\n"
        "`region_NAME_ends` for each region.",
    .counter_names = counter_names,
    .rows = rows,
};

const struct dataset PRESSURE_SAMPLES_DATASET = {
    .name = "pressure_samples",
    .meaning =
        "One row for each sample beside the bandits, a neighbour or the clock test. It has the\n"
        "columns of `samples`, and these.",
    .columns = columns_with_pressure,
    .scope_columns = 1,
    .key_columns = 2,
    .like = &SAMPLES_DATASET,
    .counters_table = "pressure_sample_counters",
    .counter_names = counter_names,
    .rows = pressure_rows,
};
