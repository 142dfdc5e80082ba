#include "analysis/show/draw/heat_map.h"

#include <math.h>

enum { HEAT = 0xd55e00 };

struct frame {
    struct canvas *canvas;
    double left, top, cell_width, cell_height;
    double hottest; /* the slowdown that gets the full colour */
};

static void put_text(struct canvas *canvas, struct lettering lettering, double room,
                     const char *text)
{
    g_autofree char *fitted = fit_text(canvas, text, room);
    canvas->text(canvas, lettering, fitted);
}

static void draw_cell(const struct frame *frame, size_t row, size_t column, const struct dot *cell)
{
    const double PALEST = 0.05, DARKEST = 0.75, GAP = 1;
    struct canvas *canvas = frame->canvas;
    double left = frame->left + (double)column * frame->cell_width,
           top = frame->top + (double)row * frame->cell_height;
    double right = left + frame->cell_width - GAP, bottom = top + frame->cell_height - GAP;
    struct xy corners[] = {{left, top}, {right, top}, {right, bottom}, {left, bottom}};
    struct xy middle = {(left + right) / 2, (top + bottom) / 2};
    bool known = isfinite(cell->y) && !cell->untrusted;
    double heat = known ? fmax(log(cell->y) / log(frame->hottest), 0) : 0;
    if (!canvas->in_cells)
        canvas->fill(canvas, corners, G_N_ELEMENTS(corners), known ? HEAT : FAINT_INK,
                     PALEST + heat * (DARKEST - PALEST));
    g_autofree char *value = known ? g_strdup_printf("%.2f", cell->y) : g_strdup("-");
    g_autofree char *interval = g_strdup_printf("%.2f to %.2f", cell->low, cell->high);
    bool has_room = known && text_width(canvas, interval) < frame->cell_width;
    middle.y -= has_room ? canvas->line_height / 2 : 0;
    canvas->text(canvas, (struct lettering){middle, ANCHOR_MIDDLE, INK, .bold = true}, value);
    middle.y += canvas->line_height;
    if (has_room)
        canvas->text(canvas, (struct lettering){middle, ANCHOR_MIDDLE, INK}, interval);
}

void draw_heat_map(const Chart *chart, struct canvas *canvas)
{
    const struct grid *grid = &chart->grid;
    const struct dot *cells = (struct dot *)grid->cells->data;
    size_t rows = grid->rows->len, columns = grid->columns->len;
    double line = canvas->line_height, margin = line / 2, widest = 0;
    for (size_t row = 0; row < rows; row++)
        widest = fmax(widest, text_width(canvas, grid->rows->pdata[row]));
    /* The least for the full colour is such that noise around 1 stays pale. */
    struct frame frame = {canvas, fmin(widest, canvas->width * 0.4) + 2 * margin,
                          line * (!!chart->title + !!chart->subtitle + 2), .cell_height = 3 * line,
                          .hottest = 1.5};
    frame.cell_width = fmin((canvas->width - margin - frame.left) / (double)columns, 8 * line);
    for (size_t i = 0; i < rows * columns; i++)
        frame.hottest = fmax(frame.hottest, cells[i].untrusted ? NAN : cells[i].y);
    double bottom = frame.top + (double)rows * frame.cell_height;
    canvas->begin(canvas, bottom + line * ((double)columns + 2.5));
    draw_titles(chart, canvas);
    put_text(canvas, (struct lettering){{margin, bottom + line}, ANCHOR_START, FAINT_INK},
             canvas->width - line, grid->caption);
    for (size_t column = 0; column < columns; column++) {
        char letter[] = {(char)('A' + column), '\0'};
        g_autofree char *key = g_strconcat(letter, ": ", grid->columns->pdata[column], NULL);
        struct xy above = {frame.left + ((double)column + 0.5) * frame.cell_width,
                           frame.top - line * 0.6};
        canvas->text(canvas, (struct lettering){above, ANCHOR_MIDDLE, INK, .bold = true}, letter);
        put_text(
            canvas,
            (struct lettering){{margin, bottom + line * (2 + (double)column)}, ANCHOR_START, INK},
            canvas->width - line, key);
    }
    for (size_t row = 0; row < rows; row++) {
        struct xy beside = {frame.left - margin,
                            frame.top + ((double)row + 0.5) * frame.cell_height - 0.5};
        put_text(canvas, (struct lettering){beside, ANCHOR_END, INK},
                 frame.left - 2 * margin + 1e-6, grid->rows->pdata[row]);
        for (size_t column = 0; column < columns; column++)
            draw_cell(&frame, row, column, &cells[row * columns + column]);
    }
}
