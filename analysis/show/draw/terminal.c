/* A canvas of character cells, each two Braille dots wide and four high. */
#include "analysis/show/draw/canvas.h"
#include "base/printing.h"

#include <math.h>

enum { CELL_WIDTH = 2, CELL_HEIGHT = 4, PLOT_ROWS = 16, BRAILLE = 0x2800 };

struct cell {
    gunichar character; /* over any dots */
    uint8_t dots;
    bool shaded, covered; /* covered by the wide character before it */
    uint32_t rgb;
};

struct screen {
    struct canvas canvas;
    int columns, rows;
    struct cell *cells, outside;
};

static struct cell *cell_at(struct canvas *canvas, double x, double y)
{
    struct screen *screen = (struct screen *)canvas;
    double column = floor(x / CELL_WIDTH), row = floor(y / CELL_HEIGHT);
    bool inside = column >= 0 && column < screen->columns && row >= 0 && row < screen->rows;
    return inside ? &screen->cells[(int)row * screen->columns + (int)column] : &screen->outside;
}

static void begin(struct canvas *canvas, double height)
{
    struct screen *screen = (struct screen *)canvas;
    screen->rows = (int)ceil(height / CELL_HEIGHT);
    screen->cells = g_new0(struct cell, (size_t)screen->rows * screen->columns);
}

static void put_dot(struct canvas *canvas, double x, double y, uint32_t rgb)
{
    static const uint8_t bits[CELL_HEIGHT][CELL_WIDTH] = {{1, 8}, {2, 16}, {4, 32}, {64, 128}};
    struct cell *cell = cell_at(canvas, x, y);
    cell->dots |= bits[(unsigned)fabs(y) % CELL_HEIGHT][(unsigned)fabs(x) % CELL_WIDTH];
    if (!cell->character)
        cell->rgb = rgb;
}

static void stroke(struct canvas *canvas, const struct xy *points, size_t count, struct pen pen)
{
    for (const struct xy *from = points; from + 1 < points + count; from++) {
        struct xy way = {from[1].x - from->x, from[1].y - from->y};
        int steps = (int)ceil(fmax(fmax(fabs(way.x), fabs(way.y)), 1));
        for (int i = 0; i <= steps; i += pen.dashed ? 4 : 1)
            put_dot(canvas, from->x + way.x * i / steps, from->y + way.y * i / steps, pen.rgb);
    }
}

static bool encloses(const struct xy *points, size_t count, struct xy at)
{
    bool inside = false;
    for (size_t i = 0; i < count; i++) {
        struct xy a = points[i], b = points[(i + 1) % count];
        if ((a.y > at.y) != (b.y > at.y) && at.x < a.x + (at.y - a.y) / (b.y - a.y) * (b.x - a.x))
            inside = !inside;
    }
    return inside;
}

static void fill(struct canvas *canvas, const struct xy *points, size_t count, uint32_t rgb,
                 G_GNUC_UNUSED double opacity)
{
    const struct screen *screen = (struct screen *)canvas;
    for (int row = 0; row < screen->rows; row++)
        for (int column = 0; column < screen->columns; column++) {
            struct xy centre = {(column + 0.5) * CELL_WIDTH, (row + 0.5) * CELL_HEIGHT};
            struct cell *cell = cell_at(canvas, centre.x, centre.y);
            if (!cell->dots && encloses(points, count, centre))
                *cell = (struct cell){.shaded = true, .rgb = rgb};
        }
}

static void text(struct canvas *canvas, struct lettering lettering, const char *words)
{
    double x = lettering.at.x - text_width(canvas, words) * lettering.anchor / ANCHOR_END +
               CELL_WIDTH / 2.0;
    for (int cells = 0; *words; words = g_utf8_next_char(words)) {
        gunichar character = g_utf8_get_char(words);
        int width = g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
        for (int i = 0; i < width; i++)
            *cell_at(canvas, x + CELL_WIDTH * cells++, lettering.at.y) =
                (struct cell){character, .covered = i > 0, .rgb = lettering.rgb};
    }
}

static void marker(struct canvas *canvas, struct xy at, int shape, G_GNUC_UNUSED double radius,
                   uint32_t rgb)
{
    static const gunichar shapes[SHAPE_COUNT] = {U'●', U'■', U'▲', U'◆', U'▼', U'★', U'◀', U'▶'};
    *cell_at(canvas, at.x, at.y) =
        (struct cell){shape == SHAPE_CROSS ? U'×' : shapes[shape], .rgb = rgb};
}

/* Greys take the terminal's own colour, which suits its background. */
static int palette_index(uint32_t rgb)
{
    if (rgb == INK || rgb == FAINT_INK)
        return -1;
    return 16 + 36 * (int)((rgb >> 16) / 48) + 6 * (int)((rgb >> 8 & 255) / 48) +
           (int)((rgb & 255) / 48);
}

static void print_row(const struct cell *cells, int columns, FILE *out, bool colour)
{
    g_autoptr(GString) line = g_string_new(NULL);
    int shown = -1;
    for (const struct cell *cell = cells; cell < cells + columns; cell++) {
        gunichar character = cell->character ? cell->character
                             : cell->dots    ? (gunichar)BRAILLE + cell->dots
                             : cell->shaded  ? U'░'
                                             : U' ';
        int wanted = colour && character != ' ' ? palette_index(cell->rgb) : -1;
        if (wanted != shown)
            g_string_append_printf(line, wanted < 0 ? "\033[0m" : "\033[38;5;%dm", wanted);
        shown = wanted;
        if (!cell->covered)
            g_string_append_unichar(line, character);
    }
    print_for_locale(out, g_strchomp(line->str));
    fprintf(out, "%s\n", shown < 0 ? "" : "\033[0m");
}

void chart_print_terminal(const Chart *chart, FILE *out, int columns, bool colour)
{
    struct screen screen = {{columns * CELL_WIDTH, PLOT_ROWS * CELL_HEIGHT, CELL_HEIGHT, true,
                             begin, stroke, fill, text, marker, NULL},
                            columns};
    draw_chart(chart, &screen.canvas);
    for (int row = 0; row < screen.rows; row++)
        print_row(screen.cells + (size_t)row * columns, columns, out, colour);
    g_free(screen.cells);
}
