/* The tables that a recording gives. Their columns are defined once, for every format. */
#pragma once

#include "analysis/assess/assessment.h"
#include "analysis/show/value.h"

enum { DATASET_SCHEMA = 1, MAX_DATASET_COLUMNS = 64 };

/* One curve, and what its rows share. */
struct source {
    const Curve *curve;
    const Assessment *whole; /* the same with no region, for the tables that name none */
    Assessment *owned_whole;
    char *id; /* the same for every copy of the recording, whole or cut short */
    char *labels, *began;
    char *repeat_command;
};

/* `work` is what the curve was read with. */
bool source_open(struct source *source, const Assessment *assessment, const char *work,
                 GError **error);
void source_clear(struct source *source);

/* After the fixed columns come the recording's counters, which differ from one to the next. */
struct row {
    const struct value *values, *counters;
};

typedef bool (*row_visitor)(const struct row *row, void *context, GError **error);

struct dataset {
    const char *name, *meaning;
    size_t (*columns)(struct column *columns);
    size_t scope_columns;       /* the first so many name the export that a row came from */
    size_t key_columns;         /* and the first so many name the row */
    const struct dataset *like; /* whose columns it shares, and the manual does not repeat */
    const char *counters_table, *counters_meaning; /* NULL where there are none */
    GPtrArray *(*counter_names)(const Curve *curve);
    bool (*rows)(const struct source *source, row_visitor visit, void *context, GError **error);
};

enum dataset_id {
    DATASET_CURVE,
    DATASET_SAMPLES,
    DATASET_MARKS,
    DATASET_RECORDINGS,
    DATASET_PRESSURES,
    DATASET_PRESSURE_SAMPLES,
    DATASET_MISS_CURVE,
    DATASET_COUNT
};

extern const struct dataset *const DATASETS[DATASET_COUNT];
extern const struct dataset CURVE_DATASET, SAMPLES_DATASET, MARKS_DATASET, RECORDINGS_DATASET,
    PRESSURES_DATASET, PRESSURE_SAMPLES_DATASET, MISS_CURVE_DATASET;

/* The names of a source's counters in this table; empty where it has none. */
GPtrArray *dataset_counter_names(const struct dataset *dataset, const Curve *curve);

/* Whether the table takes rows from this source: only curves differ from region to region. */
bool dataset_takes(const struct dataset *dataset, const struct source *sources, size_t index);

/* The manual's description of every column, in Markdown. */
void print_dataset_columns(FILE *out);

/* Defines a table's `columns` function from its list. */
#define DEFINE_COLUMNS(function, LIST)                                                             \
    static size_t function(struct column *columns)                                                 \
    {                                                                                              \
        static const struct column all[] = {LIST(COLUMN_DESCRIPTION)};                             \
        G_STATIC_ASSERT(G_N_ELEMENTS(all) <= MAX_DATASET_COLUMNS);                                 \
        memcpy(columns, all, sizeof all);                                                          \
        return G_N_ELEMENTS(all);                                                                  \
    }
