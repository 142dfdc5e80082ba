#include "analysis/show/draw/canvas.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

static double character_ems(gunichar character)
{
    if (character >= 0x80)
        return g_unichar_iszerowidth(character) ? 0 : character > 0x2000 ? 1.05 : 0.75;
    if (strchr("mwMW@%", (int)character))
        return 1;
    if (strchr(" .,:;'|!ijlIft/()[]-r", (int)character))
        return 0.38;
    return g_ascii_islower(character) || g_ascii_isdigit(character) ? 0.64 : 0.8;
}

double text_width(const struct canvas *canvas, const char *text)
{
    double width = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        double cells = g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
        width += canvas->in_cells ? cells / 2 : character_ems(character) * FONT_SHARE;
    }
    return width * canvas->line_height;
}

void draw_shape(struct canvas *canvas, struct xy at, int shape, double radius, uint32_t rgb)
{
    static const struct {
        size_t corners;
        double turn, outer, inner; /* every second corner lies at the inner radius */
    } shapes[SHAPE_COUNT] = {
        {16, 0, 1, 1},         {4, 0.125, 1.25, 1.25}, {3, 0.75, 1.35, 1.35}, {4, 0, 1.3, 1.3},
        {3, 0.25, 1.35, 1.35}, {10, 0.75, 1.55, 0.65}, {3, 0.5, 1.35, 1.35},  {3, 0, 1.35, 1.35},
    };
    if (shape == SHAPE_CROSS) {
        for (int side = -1; side <= 1; side += 2) {
            struct xy line[] = {{at.x - radius, at.y + side * radius},
                                {at.x + radius, at.y - side * radius}};
            canvas->stroke(canvas, line, 2, (struct pen){rgb, radius / 2, false});
        }
        return;
    }
    struct xy corners[16];
    for (size_t i = 0; i < shapes[shape].corners; i++) {
        double angle = 2 * M_PI * (shapes[shape].turn + (double)i / (double)shapes[shape].corners);
        double reach = radius * (i % 2 ? shapes[shape].inner : shapes[shape].outer);
        corners[i] = (struct xy){at.x + reach * cos(angle), at.y + reach * sin(angle)};
    }
    canvas->fill(canvas, corners, shapes[shape].corners, rgb, 1);
}

char *fit_text(const struct canvas *canvas, const char *text, double width)
{
    enum { MOST_CHARACTERS = 200 };
    for (size_t characters = MOST_CHARACTERS;; characters--) {
        char *shortened = text_shortened(text, characters);
        if (characters == 2 || text_width(canvas, shortened) <= width)
            return shortened;
        g_free(shortened);
    }
}

void draw_titles(const Chart *chart, struct canvas *canvas)
{
    const double BOLD_WIDER = 1.15;
    double line = canvas->line_height, room = canvas->width - line;
    struct xy at = {line / 2, canvas->in_cells ? line / 2 : line * 0.8};
    if (chart->title) {
        g_autofree char *title =
            fit_text(canvas, chart->title, canvas->in_cells ? room : room / BOLD_WIDER);
        canvas->text(canvas, (struct lettering){at, ANCHOR_START, INK, .bold = true}, title);
        at.y += line;
    }
    if (chart->subtitle) {
        g_autofree char *subtitle = fit_text(canvas, chart->subtitle, room);
        canvas->text(canvas, (struct lettering){at, ANCHOR_START, FAINT_INK}, subtitle);
    }
}
