/* PNG and PDF, by cairo. */
#include "analysis/show/draw/canvas.h"

#if HAVE_CAIRO

#include <cairo-pdf.h>
#include <math.h>

static const double PIXELS_PER_UNIT = 2, POINTS_PER_UNIT = 0.75;

struct page {
    struct canvas canvas;
    FILE *out;
    enum picture picture;
    cairo_surface_t *surface;
    cairo_t *cairo;
};

/* A failed write is found when the file is closed. */
static cairo_status_t write_bytes(void *out, const unsigned char *bytes, unsigned length)
{
    fwrite(bytes, 1, length, out);
    return CAIRO_STATUS_SUCCESS;
}

static cairo_t *inked(struct canvas *canvas, uint32_t rgb, double opacity)
{
    cairo_t *cairo = ((struct page *)canvas)->cairo;
    cairo_set_source_rgba(cairo, (rgb >> 16) / 255.0, (rgb >> 8 & 255) / 255.0, (rgb & 255) / 255.0,
                          opacity);
    return cairo;
}

static void begin(struct canvas *canvas, double height)
{
    struct page *page = (struct page *)canvas;
    double scale = page->picture == PICTURE_PNG ? PIXELS_PER_UNIT : POINTS_PER_UNIT;
    page->surface =
        page->picture == PICTURE_PNG
            ? cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)(canvas->width * scale),
                                         (int)ceil(height * scale))
            : cairo_pdf_surface_create_for_stream(write_bytes, page->out, canvas->width * scale,
                                                  height * scale);
    page->cairo = cairo_create(page->surface);
    cairo_scale(page->cairo, scale, scale);
    cairo_set_line_cap(page->cairo, CAIRO_LINE_CAP_ROUND);
    cairo_set_font_size(page->cairo, canvas->line_height * FONT_SHARE);
    cairo_font_options_t *options = cairo_font_options_create();
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    cairo_set_font_options(page->cairo, options);
    cairo_font_options_destroy(options);
    cairo_paint(inked(canvas, 0xffffff, 1));
}

static cairo_t *traced(cairo_t *cairo, const struct xy *points, size_t count)
{
    cairo_new_path(cairo);
    for (size_t i = 0; i < count; i++)
        cairo_line_to(cairo, points[i].x, points[i].y);
    return cairo;
}

static void stroke(struct canvas *canvas, const struct xy *points, size_t count, struct pen pen)
{
    cairo_t *cairo = traced(inked(canvas, pen.rgb, 1), points, count);
    cairo_set_line_width(cairo, pen.width);
    cairo_set_dash(cairo, &(double){4}, pen.dashed, 0);
    cairo_stroke(cairo);
}

static void fill(struct canvas *canvas, const struct xy *points, size_t count, uint32_t rgb,
                 double opacity)
{
    cairo_fill(traced(inked(canvas, rgb, opacity), points, count));
}

static void text(struct canvas *canvas, struct lettering lettering, const char *words)
{
    cairo_t *cairo = inked(canvas, lettering.rgb, 1);
    cairo_text_extents_t extents;
    cairo_save(cairo);
    cairo_select_font_face(cairo, "DejaVu Sans", CAIRO_FONT_SLANT_NORMAL,
                           lettering.bold ? CAIRO_FONT_WEIGHT_BOLD : CAIRO_FONT_WEIGHT_NORMAL);
    cairo_text_extents(cairo, words, &extents);
    cairo_translate(cairo, lettering.at.x, lettering.at.y);
    cairo_rotate(cairo, lettering.upright ? -M_PI_2 : 0);
    cairo_move_to(cairo, -extents.x_advance * lettering.anchor / ANCHOR_END,
                  canvas->line_height / 4);
    cairo_show_text(cairo, words);
    cairo_restore(cairo);
}

bool chart_print_picture(const Chart *chart, FILE *out, enum picture picture, GError **error)
{
    struct page page = {{PICTURE_WIDTH, picture_plot_height(PICTURE_WIDTH), PICTURE_LINE_HEIGHT,
                         false, begin, stroke, fill, text, draw_shape, NULL},
                        out,
                        picture};
    draw_chart(chart, &page.canvas);
    cairo_status_t status = cairo_status(page.cairo);
    if (!status && picture == PICTURE_PNG)
        status = cairo_surface_write_to_png_stream(page.surface, write_bytes, out);
    cairo_destroy(page.cairo);
    cairo_surface_destroy(page.surface);
    return !status || fail(error, "cannot draw the picture: %s; SVG needs no library",
                           cairo_status_to_string(status));
}

#else

bool chart_print_picture(G_GNUC_UNUSED const Chart *chart, G_GNUC_UNUSED FILE *out,
                         G_GNUC_UNUSED enum picture picture, GError **error)
{
    return fail(error, "this build has no cairo, so no PNG or PDF; use SVG, or install "
                       "libcairo2-dev and build again");
}

#endif
