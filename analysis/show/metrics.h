/* What a point has to show, listed once for the JSON, the datasets, the table and the plots. */
#pragma once

#include "analysis/curve/curve.h"
#include "analysis/show/value.h"

#include <stddef.h>

struct metric {
    struct column column;
    size_t offset; /* of a double in the point, or else: */
    struct value (*derived)(const struct point *point);
    struct {
        const char *name, *axis; /* NULL where it is not plotted */
        int preference;          /* from 1, for when no metric is asked for */
    } plot;
    struct {
        const char *heading; /* for one that the report shows wherever it was counted */
        int decimals;
    } table;
};

/* In the order of their columns. */
extern const struct metric METRICS[];
extern const size_t METRIC_COUNT;

/* The first so many say which size a point is at, and mean nothing under another pressure. */
enum { METRICS_OF_SIZE = 4 };

#define METRIC_IS(metric, member) ((metric) && (metric)->offset == offsetof(struct point, member))

static inline bool is_of_response(const struct metric *metric)
{
    return metric && metric->offset - offsetof(struct point, response) < sizeof(struct response);
}

struct value metric_value(const struct metric *metric, const struct point *point);

static inline double metric_number(const struct metric *metric, const struct point *point)
{
    return G_STRUCT_MEMBER(double, point, metric->offset);
}

/* NULL past the last that can be plotted. */
const struct metric *preferred_metric(int preference);
