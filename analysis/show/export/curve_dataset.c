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

#define PRESSURE_COLUMNS(X) \
    X(pressure, TEXT, "bandwidth or neighbour", value_text(pressure_name(point->condition.kind))) \
    X(gb_per_s, REAL, "The rate that the bandits reached, in 10^9 bytes a second", \
      value_real(point->gb_per_s)) \
    X(neighbour, TEXT, "The neighbour's command", value_text(neighbour)) \
    X(neighbour_busy_cpus, REAL, "CPUs that it kept busy", value_real(point->neighbour_cpus))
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

DEFINE_COLUMNS(pressure_columns, PRESSURE_COLUMNS)

static size_t columns_with_pressure(struct column *columns)
{
    size_t count = all_columns(columns);
    return count + pressure_columns(columns + count);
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

static bool rows_of(const struct source *source, struct points points, row_visitor visit,
                    void *context, GError **error)
{
    const Curve *curve = source->curve;
    EACH_OF (point, points) {
        size_t index = point - points.begin;
        g_autofree char *neighbour = neighbour_command(curve->header, point->condition);
        struct value all[MAX_DATASET_COLUMNS], counters[MAX_COUNTERS], *values = all;
        COLUMNS(COLUMN_VALUE)
        for (size_t i = 0; i < METRIC_COUNT; i++)
            *values++ = metric_value(&METRICS[i], point);
        PRESSURE_COLUMNS(COLUMN_VALUE)
        for (size_t i = 0; i < MAX_COUNTERS; i++)
            counters[i] = value_real(point->counter_per_work[i]);
        if (!visit(&(struct row){all, counters}, context, error))
            return false;
    }
    return true;
}

static bool rows(const struct source *source, row_visitor visit, void *context, GError **error)
{
    return rows_of(source, curve_points_of(source->curve, PRESSURE_CACHE), visit, context, error);
}

static bool pressure_rows(const struct source *source, row_visitor visit, void *context,
                          GError **error)
{
    struct points others = curve_all_points(source->curve);
    others.begin += source->curve->count;
    return rows_of(source, others, visit, context, error);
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

const struct dataset PRESSURES_DATASET = {
    .name = "pressures",
    .meaning =
        "One row for each rate of the bandits, and for each neighbour. It has the columns of\n"
        "`curve`, and these. `cost_per_work` over `slowdown` is the cost at their baseline.",
    .columns = columns_with_pressure,
    .scope_columns = 4,
    .key_columns = 5,
    .like = &CURVE_DATASET,
    .counters_table = "pressure_counters",
    .counter_names = counter_names,
    .rows = pressure_rows,
};
