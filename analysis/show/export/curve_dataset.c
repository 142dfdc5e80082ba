#include "analysis/show/export/dataset.h"
#include "analysis/show/metrics.h"
#include "analysis/show/report/report.h"
#include "base/text.h"

#include <string.h>

/* clang-format off */
#define COLUMNS(X) \
    X(recording, TEXT, "The recording's id", value_text(source->id)) \
    X(work, TEXT, "The source of work", \
      value_text(curve->work == WORK_NONE ? NULL : work_keyword(curve->work))) \
    X(work_name, TEXT, "Its progress point, function or event", value_text(curve->tally->work.name)) \
    X(region, TEXT, "The region, if one was asked for", value_text(curve->tally->region_name)) \
    X(point, INTEGER, "The point's number, from 0", value_counted(true, index)) \
    X(file, TEXT, "The recording's path", value_text(curve->name)) \
    X(command, TEXT, "The target", value_text(curve->command)) \
    X(labels, TEXT, "The labels, as a JSON object", value_text(source->labels)) \
    X(cost_unit, TEXT, "cycles or ns", value_text(curve_cost_unit(curve)))
/* clang-format on */

DEFINE_COLUMNS(own_columns, COLUMNS)

static size_t all_columns(struct column *columns)
{
    size_t count = own_columns(columns);
    g_assert(count + METRIC_COUNT <= MAX_DATASET_COLUMNS);
    for (size_t i = 0; i < METRIC_COUNT; i++)
        columns[count++] = METRICS[i].column;
    return count;
}

static GPtrArray *counter_names(const Curve *curve)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < curve->header->t_setup->n_ctr; i++) {
        g_autofree char *name = text_printable(curve->header->t_setup->ctr[i]->name);
        g_ptr_array_add(names, g_strconcat("target_", name, "_per_work", NULL));
    }
    return names;
}

static bool rows(const struct source *source, row_visitor visit, void *context, GError **error)
{
    const Curve *curve = source->curve;
    for (size_t index = 0; index < curve->count; index++) {
        struct value all[MAX_DATASET_COLUMNS], counters[MAX_COUNTERS], *values = all;
        COLUMNS(COLUMN_VALUE)
        for (size_t i = 0; i < METRIC_COUNT; i++)
            *values++ = metric_value(&METRICS[i], &curve->points[index]);
        for (size_t i = 0; i < MAX_COUNTERS; i++)
            counters[i] = value_real(curve->points[index].counter_per_work[i]);
        if (!visit(&(struct row){all, counters}, context, error))
            return false;
    }
    return true;
}

const struct dataset CURVE_DATASET = {
    .name = "curve",
    .meaning = "One row for each size.",
    .columns = all_columns,
    .scope_columns = 4,
    .key_columns = 5,
    .counters_table = "curve_counters",
    .counters_meaning = "Then `target_NAME_per_work` for each of the target's counters.",
    .counter_names = counter_names,
    .rows = rows,
};
