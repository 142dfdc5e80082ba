/* What a picture shows, apart from how it is drawn. All its texts are owned, and may be NULL. */
#pragma once

#include "proto/stream.h"

enum { MAX_TRACES = 16, NO_TRACE = -1 };

struct dot {
    double x, y, low, high; /* NAN for no band */
    bool untrusted;
    char *tip;            /* lines shown on hover */
    double x_low, x_high; /* an interval along x, where the second is the greater */
};

enum trace_style {
    TRACE_LINE,   /* with a band for its intervals */
    TRACE_POINTS, /* with whiskers for them */
    TRACE_SCATTER,
    TRACE_RUG, /* crosses along the bottom */
};

struct trace {
    char *label;
    char *remark; /* follows the label, and is never shortened */
    enum trace_style style;
    GArray *dots;
};

/* A vertical line. Its label is drawn where there is room. */
struct rule {
    double x;
    char *label;
    int trace;
};

struct axis {
    char *title;
    double least, most; /* a range to show whatever the data; NAN for none */
    bool binary;        /* ticks at powers of two */
    bool doubles;       /* for x: values are base-2 logarithms of what the ticks say */
};

/* A heat map of slowdowns. */
struct grid {
    GPtrArray *rows, *columns; /* their labels */
    GArray *cells;             /* struct dot, row by row; y is NAN for an empty one */
    const char *caption;
};

typedef struct chart {
    char *title, *subtitle;
    struct axis x, y;
    double x_per_way;       /* 0 for no axis of ways */
    const char *ways_title; /* not owned */
    double level;           /* a horizontal guide; NAN for none */
    char *level_label;
    size_t count;
    struct trace traces[MAX_TRACES];
    GArray *rules;
    struct grid grid; /* with any rows, it takes the place of the axes and the traces */
} Chart;

Chart *chart_new(void);
void chart_free(Chart *chart);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Chart, chart_free)

/* Takes over the label. */
struct trace *chart_add_trace(Chart *chart, char *label, enum trace_style style);

#define EACH_DOT(dot_, trace)                                                                      \
    for (struct dot * (dot_) = (struct dot *)(trace)->dots->data;                                  \
         (dot_) && (dot_) < (struct dot *)(trace)->dots->data + (trace)->dots->len; (dot_)++)
