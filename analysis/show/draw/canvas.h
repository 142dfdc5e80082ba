/* What the one chart layout needs of a surface. The origin is at the top left. */
#pragma once

#include "analysis/show/draw/chart.h"

#include <stdio.h>

struct xy {
    double x, y;
};

struct pen {
    uint32_t rgb;
    double width;
    bool dashed;
};

enum shape { SHAPE_CROSS = -1, SHAPE_COUNT = 8 };
enum anchor { ANCHOR_START, ANCHOR_MIDDLE, ANCHOR_END };

/* At the vertical middle of printable text. */
struct lettering {
    struct xy at;
    enum anchor anchor;
    uint32_t rgb;
    bool bold, upright; /* upright text reads from the bottom up */
};

struct canvas {
    double width, plot_height, line_height;
    bool in_cells; /* text and markers snap to a terminal's cells */

    void (*begin)(struct canvas *canvas, double height);
    void (*stroke)(struct canvas *canvas, const struct xy *points, size_t count, struct pen pen);
    void (*fill)(struct canvas *canvas, const struct xy *points, size_t count, uint32_t rgb,
                 double opacity);
    void (*text)(struct canvas *canvas, struct lettering lettering, const char *text);
    void (*marker)(struct canvas *canvas, struct xy at, int shape, double radius, uint32_t rgb);
    void (*tip)(struct canvas *canvas, struct xy at, const char *lines); /* may be NULL */
};

enum { INK = 0x222222, FAINT_INK = 0x666666, GRID_INK = 0xe2e2e2 };

#define FONT_SHARE 0.72 /* of the line's height */
#define BAND_OPACITY 0.16

void draw_chart(const Chart *chart, struct canvas *canvas);

/* As wide as the widest common sans-serif font makes it. */
double text_width(const struct canvas *canvas, const char *text);

/* The text, shortened to that width; to be freed. */
char *fit_text(const struct canvas *canvas, const char *text, double width);

/* A line each, at the top. */
void draw_titles(const Chart *chart, struct canvas *canvas);

/* A marker, for a surface that can stroke and fill. */
void draw_shape(struct canvas *canvas, struct xy at, int shape, double radius, uint32_t rgb);

/* The surfaces. An SVG inside a page has tips, and no XML declaration. */
void chart_print_terminal(const Chart *chart, FILE *out, int columns, bool colour);
void chart_print_svg(const Chart *chart, FILE *out, double width, bool in_page);

enum picture { PICTURE_PNG, PICTURE_PDF };
bool chart_print_picture(const Chart *chart, FILE *out, enum picture picture, GError **error);

enum { PICTURE_WIDTH = 720, PICTURE_LINE_HEIGHT = 18 };

static inline double picture_plot_height(double width)
{
    return MIN(width * 0.62, 320);
}
