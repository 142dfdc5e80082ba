/* Where each part of a chart goes, in lines of text, so that no two labels meet on any surface. */
#pragma once

#include "analysis/show/draw/canvas.h"
#include "analysis/show/draw/ticks.h"

enum { MAX_KEYS = MAX_TRACES + 3 };

struct key {
    enum { KEY_TRACE, KEY_BAND, KEY_WHISKER, KEY_UNTRUSTED, KEY_LEVEL } kind;
    int trace;
    char *text;
    double x;
    size_t row;
};

struct layout {
    const Chart *chart;
    struct canvas *canvas;
    double line, radius;
    double height;                   /* of the whole */
    double left, right, top, bottom; /* of the plot */
    double x_low, x_high, y_low, y_high;
    struct ticks x_ticks, y_ticks;
    bool has_band, has_untrusted;
    size_t keys;
    struct key key[MAX_KEYS];
};

void layout_plan(struct layout *layout, const Chart *chart, struct canvas *canvas);
void layout_clear(struct layout *layout);

/* Where a value is drawn; one out of range goes on the plot's edge. */
struct xy layout_place(const struct layout *layout, double x, double y);
