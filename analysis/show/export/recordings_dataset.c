#include "analysis/show/export/dataset.h"
#include "base/text.h"

#include <string.h>

/* clang-format off */
#define COLUMNS(X) \
    X(recording, TEXT, "An id that every copy of the recording has", value_text(source->id)) \
    X(file, TEXT, "Its path", value_text(curve->name)) \
    X(command, TEXT, "The target", value_text(curve->command)) \
    X(labels, TEXT, "The labels, as a JSON object", value_text(source->labels)) \
    X(began, TEXT, "When it began, in ISO 8601", value_text(source->began)) \
    X(complete, BOOLEAN, "Whether it reaches its end", value_flag(true, curve->complete)) \
    X(samples, INTEGER, "Samples in all", value_counted(true, curve->tally->measurements)) \
    X(runs, INTEGER, "Measured runs", value_counted(true, curve->runs)) \
    X(verdict, TEXT, "sensitive, insensitive or inconclusive", \
      value_text(verdict_name(assessment->verdict))) \
    X(safe_bytes, INTEGER, "The most that was shown to cost under 5%", value_whole(assessment->safe_bytes)) \
    X(knee_bytes, INTEGER, "Where the curve crosses 5%, or a bound above that", value_whole(assessment->knee_bytes)) \
    X(peak_rss_bytes, INTEGER, "The target's peak memory", value_whole(curve->peak_rss_bytes)) \
    X(cache_bytes, INTEGER, "The last-level cache", value_counted(true, cache->cache_size)) \
    X(cache_ways, INTEGER, "Its ways", value_counted(cache->ways > 0, cache->ways)) \
    X(host, TEXT, "The machine's name", value_text(host)) \
    X(cpu, TEXT, "Its CPU", value_text(cpu)) \
    X(repeat_command, TEXT, "The command line that measures it again", \
      value_text(source->repeat_command)) \
    X(working_set_bytes, INTEGER, "The least that the target held at full speed", \
      value_whole(assessment->working_set.held.bytes)) \
    X(working_set_low_bytes, INTEGER, "Lower end of its 95% interval", \
      value_whole(assessment->working_set.held.low_bytes)) \
    X(working_set_high_bytes, INTEGER, "Upper end of its 95% interval", \
      value_whole(assessment->working_set.held.high_bytes)) \
    X(working_set_bound, TEXT, "measured, at_most, at_least or unknown", \
      value_text(bound_name(assessment->working_set.bound))) \
    X(bandwidth_verdict, TEXT, "The verdict on bandwidth, where bandits ran", \
      value_text(rates.begin < rates.end ? verdict_name(verdict_on(assessment, rates)) : NULL)) \
    X(limited_by, TEXT, "cache, bandwidth, both, neither or unknown", \
      value_text(limit_name(assessment->limited_by)))
/* clang-format on */

DEFINE_COLUMNS(columns_of_recordings, COLUMNS)

static bool rows(const struct source *source, row_visitor visit, void *context, GError **error)
{
    const Assessment *assessment = source->whole;
    const Curve *curve = assessment->curve;
    const PerfHeader__PirateSetup *cache = curve->header->p_setup;
    struct points rates = curve_points_of(curve, PRESSURE_BANDWIDTH);
    const Machine *machine = curve->header->machine;
    g_autofree char *host = machine && machine->host ? text_valid(machine->host) : NULL;
    g_autofree char *cpu = machine && machine->cpu ? text_valid(machine->cpu) : NULL;
    struct value all[MAX_DATASET_COLUMNS], *values = all;
    COLUMNS(COLUMN_VALUE)
    return visit(&(struct row){all, NULL}, context, error);
}

const struct dataset RECORDINGS_DATASET = {
    .name = "recordings",
    .meaning = "One row for each recording.",
    .columns = columns_of_recordings,
    .scope_columns = 1,
    .key_columns = 1,
    .rows = rows,
};
