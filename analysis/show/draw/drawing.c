/* Draws a chart, once laid out, on any canvas. */
#include "analysis/show/draw/heat_map.h"
#include "analysis/show/draw/layout.h"

#include <math.h>

/* After Okabe and Ito, with a darker yellow: told apart with any common colour blindness. */
static const uint32_t PALETTE[SHAPE_COUNT] = {0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7,
                                              0xe69f00, 0x56b4e9, INK,      0x999933};

static uint32_t colour_of(const Chart *chart, int trace)
{
    return trace == NO_TRACE || chart->traces[trace].style == TRACE_RUG
               ? FAINT_INK
               : PALETTE[trace % SHAPE_COUNT];
}

/* Past the eighth trace, colours and shapes pair up anew. */
static int shape_of(const Chart *chart, int trace)
{
    return chart->traces[trace].style == TRACE_RUG ? SHAPE_CROSS
                                                   : (trace + trace / SHAPE_COUNT) % SHAPE_COUNT;
}

static void put_text(const struct layout *layout, double x, double y, enum anchor anchor,
                     uint32_t rgb, const char *text)
{
    layout->canvas->text(layout->canvas, (struct lettering){{x, y}, anchor, rgb}, text);
}

static void put_line(const struct layout *layout, struct xy from, struct xy to, struct pen pen)
{
    layout->canvas->stroke(layout->canvas, (struct xy[]){from, to}, 2, pen);
}

static void draw_headings(const struct layout *layout)
{
    const Chart *chart = layout->chart;
    struct canvas *canvas = layout->canvas;
    double line = layout->line;
    draw_titles(chart, canvas);
    double middle = (layout->left + layout->right) / 2;
    g_autofree char *y_title =
        fit_text(layout->canvas, chart->y.title,
                 canvas->in_cells ? middle - 2 * line : canvas->plot_height + line);
    if (canvas->in_cells)
        put_text(layout, line / 2, layout->top - (chart->x_per_way > 0 ? 2 : 1) * line,
                 ANCHOR_START, INK, y_title);
    else
        canvas->text(canvas,
                     (struct lettering){{line * 0.8, (layout->top + layout->bottom) / 2},
                                        ANCHOR_MIDDLE,
                                        INK,
                                        .upright = true},
                     y_title);
    put_text(layout, middle, layout->bottom + 2 * line, ANCHOR_MIDDLE, INK, chart->x.title);
}

static void draw_ways(const struct layout *layout)
{
    double per_way = layout->chart->x_per_way, line = layout->line,
           span = (layout->x_high - layout->x_low) / per_way;
    struct ticks ways = round_ticks(layout->x_low / per_way, layout->x_high / per_way,
                                    MIN(layout->x_ticks.count, (size_t)ceil(span * 2)), true);
    for (size_t i = 0; i < ways.count; i++) {
        double at = tick_at(&ways, i) * per_way;
        if (at < layout->x_low || at > layout->x_high * (1 + 1e-6))
            continue;
        double x = layout_place(layout, at, 0).x;
        put_text(layout, x, layout->top - line * 0.75, ANCHOR_MIDDLE, FAINT_INK,
                 tick_label(&ways, i).text);
        if (!layout->canvas->in_cells)
            put_line(layout, (struct xy){x, layout->top}, (struct xy){x, layout->top - line / 5},
                     (struct pen){FAINT_INK, 1});
    }
    put_text(layout, (layout->left + layout->right) / 2, layout->top - line * 1.65, ANCHOR_MIDDLE,
             FAINT_INK, layout->chart->ways_title);
}

static void draw_axes(const struct layout *layout)
{
    struct canvas *canvas = layout->canvas;
    struct pen grid = {GRID_INK, 1};
    double line = layout->line;
    for (size_t i = 0; i < layout->y_ticks.count; i++) {
        double y = layout_place(layout, 0, tick_at(&layout->y_ticks, i)).y;
        put_text(layout, layout->left - line * 0.3, y, ANCHOR_END, INK,
                 tick_label(&layout->y_ticks, i).text);
        if (!canvas->in_cells)
            put_line(layout, (struct xy){layout->left, y}, (struct xy){layout->right, y}, grid);
    }
    for (size_t i = 0; i < layout->x_ticks.count; i++) {
        double x = layout_place(layout, tick_at(&layout->x_ticks, i), 0).x;
        put_text(layout, x, layout->bottom + line * 0.85, ANCHOR_MIDDLE, INK,
                 tick_label(&layout->x_ticks, i).text);
        if (!canvas->in_cells)
            put_line(layout, (struct xy){x, layout->top}, (struct xy){x, layout->bottom}, grid);
    }
    struct xy frame[] = {{layout->left, layout->top},
                         {layout->left, layout->bottom},
                         {layout->right, layout->bottom}};
    canvas->stroke(canvas, frame, G_N_ELEMENTS(frame), (struct pen){FAINT_INK, 1});
    if (layout->chart->x_per_way > 0)
        draw_ways(layout);
    if (isfinite(layout->chart->level))
        put_line(layout, layout_place(layout, layout->x_low, layout->chart->level),
                 layout_place(layout, layout->x_high, layout->chart->level),
                 (struct pen){FAINT_INK, 1, true});
}

static void draw_rules(const struct layout *layout)
{
    const GArray *rules = layout->chart->rules;
    double line = layout->line, taken_to = 0;
    for (size_t i = 0; i < rules->len; i++) {
        const struct rule *rule = &g_array_index(rules, struct rule, i);
        double x = layout_place(layout, rule->x, 0).x;
        uint32_t rgb = colour_of(layout->chart, rule->trace);
        put_line(layout, (struct xy){x, layout->top + line * 1.2}, (struct xy){x, layout->bottom},
                 (struct pen){rgb, 1, true});
        if (!rule->label)
            continue;
        g_autofree char *label = fit_text(layout->canvas, rule->label, 12 * line);
        double width = text_width(layout->canvas, label);
        double start = CLAMP(x - width / 2, layout->left + line / 2, layout->right - width);
        if (start < taken_to)
            continue;
        put_text(layout, start + width / 2, layout->top + line * 0.6, ANCHOR_MIDDLE, rgb, label);
        taken_to = start + width + line / 2;
    }
}

static void draw_band(const struct layout *layout, int index)
{
    const struct trace *trace = &layout->chart->traces[index];
    g_autoptr(GArray) outline = g_array_new(false, false, sizeof(struct xy));
    EACH_DOT (dot, trace) {
        struct xy ends[] = {layout_place(layout, dot->x, dot->high),
                            layout_place(layout, dot->x, dot->low)};
        if (trace->style == TRACE_LINE && !dot->untrusted && isfinite(dot->low) &&
            isfinite(dot->high))
            g_array_insert_vals(outline, outline->len / 2, ends, 2);
    }
    if (outline->len > 2)
        layout->canvas->fill(layout->canvas, (struct xy *)outline->data, outline->len,
                             colour_of(layout->chart, index), BAND_OPACITY);
}

static struct xy place_dot(const struct layout *layout, const struct trace *trace,
                           const struct dot *dot)
{
    struct xy at = layout_place(layout, dot->x, trace->style == TRACE_RUG ? layout->y_low : dot->y);
    at.y -= trace->style == TRACE_RUG ? layout->line / 3 : 0;
    return at;
}

static void draw_whiskers(const struct layout *layout, int index)
{
    const struct trace *trace = &layout->chart->traces[index];
    struct pen pen = {colour_of(layout->chart, index), 1};
    EACH_DOT (dot, trace) {
        if (dot->high > dot->low)
            put_line(layout, layout_place(layout, dot->x, dot->low),
                     layout_place(layout, dot->x, dot->high), pen);
        if (dot->x_high > dot->x_low)
            put_line(layout, layout_place(layout, dot->x_low, dot->y),
                     layout_place(layout, dot->x_high, dot->y), pen);
    }
}

static void draw_trace(const struct layout *layout, int index)
{
    const struct trace *trace = &layout->chart->traces[index];
    uint32_t rgb = colour_of(layout->chart, index);
    const struct dot *trusted = NULL;
    if (trace->style == TRACE_POINTS)
        draw_whiskers(layout, index);
    EACH_DOT (dot, trace) {
        if (trace->style != TRACE_LINE || dot->untrusted)
            continue;
        if (trusted)
            put_line(layout, place_dot(layout, trace, trusted), place_dot(layout, trace, dot),
                     (struct pen){rgb, 2});
        trusted = dot;
    }
    double radius = layout->radius * (trace->style <= TRACE_POINTS ? 1 : 0.6);
    EACH_DOT (dot, trace)
        layout->canvas->marker(layout->canvas, place_dot(layout, trace, dot),
                               dot->untrusted ? SHAPE_CROSS : shape_of(layout->chart, index),
                               radius, rgb);
}

static void draw_key(const struct layout *layout, const struct key *key)
{
    struct canvas *canvas = layout->canvas;
    double line = layout->line,
           y = layout->bottom + line * ((canvas->in_cells ? 4 : 3.4) + (double)key->row);
    struct xy from = {key->x, y}, to = {key->x + 1.4 * line, y}, middle = {key->x + 0.7 * line, y};
    struct xy box[] = {
        {from.x, y - line / 3}, {to.x, y - line / 3}, {to.x, y + line / 3}, {from.x, y + line / 3}};
    uint32_t rgb = colour_of(layout->chart, key->trace);
    if (key->kind == KEY_BAND)
        canvas->fill(canvas, box, G_N_ELEMENTS(box), rgb, BAND_OPACITY);
    if (key->kind == KEY_WHISKER)
        put_line(layout, from, to, (struct pen){rgb, 1});
    if (key->kind == KEY_LEVEL ||
        (key->kind == KEY_TRACE && layout->chart->traces[key->trace].style == TRACE_LINE))
        put_line(layout, from, to,
                 (struct pen){rgb, key->kind == KEY_LEVEL ? 1 : 2, key->kind == KEY_LEVEL});
    if (key->kind == KEY_TRACE || key->kind == KEY_UNTRUSTED)
        canvas->marker(canvas, middle,
                       key->kind == KEY_TRACE ? shape_of(layout->chart, key->trace) : SHAPE_CROSS,
                       layout->radius, rgb);
    put_text(layout, key->x + 2 * line, y, ANCHOR_START, INK, key->text);
}

static void draw_tips(const struct layout *layout)
{
    const Chart *chart = layout->chart;
    for (const struct trace *trace = chart->traces; trace < chart->traces + chart->count; trace++)
        EACH_DOT (dot, trace)
            if (dot->tip)
                layout->canvas->tip(layout->canvas, place_dot(layout, trace, dot), dot->tip);
}

void draw_chart(const Chart *chart, struct canvas *canvas)
{
    if (chart->grid.rows->len > 0) {
        draw_heat_map(chart, canvas);
        return;
    }
    struct layout layout;
    layout_plan(&layout, chart, canvas);
    canvas->begin(canvas, layout.height);
    draw_headings(&layout);
    draw_axes(&layout);
    for (int i = 0; i < (int)chart->count; i++)
        draw_band(&layout, i);
    draw_rules(&layout);
    for (int i = 0; i < (int)chart->count; i++)
        draw_trace(&layout, i);
    for (size_t i = 0; i < layout.keys; i++)
        draw_key(&layout, &layout.key[i]);
    if (canvas->tip)
        draw_tips(&layout);
    layout_clear(&layout);
}
