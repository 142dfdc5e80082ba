#include "analysis/show/draw/canvas.h"
#include "analysis/show/table.h"

#include <math.h>

struct svg {
    struct canvas canvas;
    FILE *out;
};

static FILE *out_of(struct canvas *canvas)
{
    return ((struct svg *)canvas)->out;
}

static void begin(struct canvas *canvas, double height)
{
    height = ceil(height);
    fprintf(out_of(canvas),
            "<svg%s width=\"%.0f\" height=\"%.0f\" viewBox=\"0 0 %.0f %.0f\" font-size=\"%.0f\" "
            "font-family=\"DejaVu Sans, Helvetica, Arial, sans-serif\" stroke-linecap=\"round\">\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
            canvas->tip ? "" : " xmlns=\"http://www.w3.org/2000/svg\"", canvas->width, height,
            canvas->width, height, canvas->line_height * FONT_SHARE);
}

static void print_points(FILE *out, const char *element, const struct xy *points, size_t count)
{
    fprintf(out, "<%s points=\"", element);
    for (size_t i = 0; i < count; i++)
        fprintf(out, "%s%.1f,%.1f", i ? " " : "", points[i].x, points[i].y);
    fputc('"', out);
}

static void stroke(struct canvas *canvas, const struct xy *points, size_t count, struct pen pen)
{
    print_points(out_of(canvas), "polyline", points, count);
    fprintf(out_of(canvas), " fill=\"none\" stroke=\"#%06x\" stroke-width=\"%.1f\"%s/>\n", pen.rgb,
            pen.width, pen.dashed ? " stroke-dasharray=\"4 4\"" : "");
}

static void fill(struct canvas *canvas, const struct xy *points, size_t count, uint32_t rgb,
                 double opacity)
{
    print_points(out_of(canvas), "polygon", points, count);
    fprintf(out_of(canvas), " fill=\"#%06x\" fill-opacity=\"%g\"/>\n", rgb, opacity);
}

static void text(struct canvas *canvas, struct lettering lettering, const char *words)
{
    static const char *const anchors[] = {"start", "middle", "end"};
    FILE *out = out_of(canvas);
    fprintf(out, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\" fill=\"#%06x\"%s", lettering.at.x,
            lettering.at.y + canvas->line_height / 4, anchors[lettering.anchor], lettering.rgb,
            lettering.bold ? " font-weight=\"bold\"" : "");
    if (lettering.upright)
        fprintf(out, " transform=\"rotate(-90 %.1f %.1f)\"", lettering.at.x, lettering.at.y);
    fputc('>', out);
    print_markup(out, words);
    fputs("</text>\n", out);
}

/* The page's style sheet shows the box while its circle is pointed at or focused. */
static void tip(struct canvas *canvas, struct xy at, const char *all_lines)
{
    FILE *out = out_of(canvas);
    g_auto(GStrv) lines = g_strsplit(all_lines, "\n", -1);
    double line = canvas->line_height, width = 0, height = line * (g_strv_length(lines) + 0.6);
    for (char **each = lines; *each; each++)
        width = fmax(width, text_width(canvas, *each) + line);
    double x = fmax(1, fmin(at.x - width / 2, canvas->width - width - 1));
    double y = at.y > height + line ? at.y - height - line * 0.7 : at.y + line * 0.7;
    fprintf(out,
            "<g class=\"tip\" tabindex=\"0\"><circle cx=\"%.1f\" cy=\"%.1f\" r=\"10\"/><g>"
            "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" rx=\"4\"/>\n",
            at.x, at.y, x, y, width, height);
    for (size_t i = 0; lines[i]; i++)
        text(canvas,
             (struct lettering){
                 {x + line / 2, y + line * (0.8 + (double)i)}, ANCHOR_START, 0xffffff},
             lines[i]);
    fputs("</g></g>\n", out);
}

void chart_print_svg(const Chart *chart, FILE *out, double width, bool in_page)
{
    struct svg svg = {{width, picture_plot_height(width), PICTURE_LINE_HEIGHT, false, begin, stroke,
                       fill, text, draw_shape, in_page ? tip : NULL},
                      out};
    fputs(in_page ? "" : "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n", out);
    draw_chart(chart, &svg.canvas);
    fputs("</svg>\n", out);
}
