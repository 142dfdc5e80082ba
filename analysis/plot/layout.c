/* Lays a chart out, in lines of text, so that no two labels meet on any surface. */
#include "analysis/plot/canvas.h"
#include "analysis/plot/ticks.h"

#include <math.h>

/* After Okabe and Ito, with a darker yellow: told apart with any common colour blindness. */
static const uint32_t PALETTE[SHAPE_COUNT] = {0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7,
                                              0xe69f00, 0x56b4e9, INK,      0x999933};

enum { MAX_KEYS = MAX_TRACES + 3, KEY_CHARACTERS = 200 };

struct key {
    enum { KEY_TRACE, KEY_BAND, KEY_UNTRUSTED, KEY_LEVEL } kind;
    int trace;
    char *text;
    double x;
    size_t row;
};

struct layout {
    const Chart *chart;
    struct canvas *canvas;
    double line, radius;
    double left, right, top, bottom; /* of the plot */
    double x_low, x_high, y_low, y_high;
    struct ticks x_ticks, y_ticks;
    bool has_band, has_untrusted;
    size_t keys;
    struct key key[MAX_KEYS];
};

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

static struct xy place(const struct layout *layout, double x, double y)
{
    double across = (x - layout->x_low) / (layout->x_high - layout->x_low);
    double up = (y - layout->y_low) / (layout->y_high - layout->y_low);
    return (struct xy){layout->left + CLAMP(across, 0, 1) * (layout->right - layout->left),
                       layout->bottom - CLAMP(up, 0, 1) * (layout->bottom - layout->top)};
}

static char *fitted(const struct layout *layout, const char *text, double width)
{
    for (size_t characters = KEY_CHARACTERS;; characters--) {
        char *shortened = text_shortened(text, characters);
        if (characters == 2 || text_width(layout->canvas, shortened) <= width)
            return shortened;
        g_free(shortened);
    }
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

static void find_ranges(struct layout *layout)
{
    const Chart *chart = layout->chart;
    double x_low = chart->x.least, x_high = chart->x.most, y_low = chart->y.least,
           y_high = chart->y.most;
    for (const struct trace *trace = chart->traces; trace < chart->traces + chart->count; trace++)
        EACH_DOT (dot, trace) {
            x_low = fmin(x_low, dot->x);
            x_high = fmax(x_high, dot->x);
            y_low = fmin(y_low, fmin(dot->y, dot->low));
            /* A hopeless interval must not flatten the curve. */
            y_high =
                fmax(y_high, fmax(dot->y, isnan(dot->high) ? NAN : fmin(dot->high, 2 * dot->y)));
            layout->has_band |= dot->high > dot->low;
            layout->has_untrusted |= dot->untrusted;
        }
    /* The top lines of the plot are kept clear for the labels of rules. */
    double lines = layout->canvas->plot_height / layout->line;
    y_high += (y_high - y_low) * (chart->rules->len ? 1.8 : 0.3) / lines;
    layout->y_ticks = round_ticks(y_low, y_high, (size_t)(lines / 2.2), chart->y.binary);
    layout->y_low = layout->y_ticks.first;
    /* A band that dips just under a tick does not need a whole step below it. */
    if (y_low - layout->y_low > layout->y_ticks.step / 2 && layout->y_ticks.count > 2) {
        layout->y_low = y_low - layout->y_ticks.step / 8;
        layout->y_ticks.first += layout->y_ticks.step;
        layout->y_ticks.count--;
    }
    layout->y_high = tick_at(&layout->y_ticks, layout->y_ticks.count - 1);
    layout->x_ticks = round_ticks(
        x_low, x_high, (size_t)(layout->canvas->width / layout->line / 3.6), chart->x.binary);
    layout->x_low = layout->x_ticks.first;
    layout->x_high = tick_at(&layout->x_ticks, layout->x_ticks.count - 1);
}

static void add_key(struct layout *layout, struct key key, const char *label, const char *remark)
{
    double margin = layout->line / 2, sample = 2 * layout->line;
    g_autofree char *tail = remark ? g_strdup_printf(" (%s)", remark) : g_strdup("");
    g_autofree char *head =
        fitted(layout, label,
               layout->canvas->width - 2 * margin - sample - text_width(layout->canvas, tail));
    key.text = g_strconcat(head, tail, NULL);
    key.x = margin;
    if (layout->keys) {
        const struct key *last = &layout->key[layout->keys - 1];
        double after = last->x + sample + text_width(layout->canvas, last->text) + layout->line;
        bool listed =
            last->kind == KEY_TRACE && layout->chart->traces[last->trace].style == TRACE_LINE;
        bool fits = !listed && after + sample + text_width(layout->canvas, key.text) <=
                                   layout->canvas->width - margin;
        key.x = fits ? after : margin;
        key.row = last->row + !fits;
    }
    layout->key[layout->keys++] = key;
}

static void plan_legend(struct layout *layout)
{
    const Chart *chart = layout->chart;
    for (int i = 0; i < (int)chart->count; i++)
        if (chart->traces[i].label)
            add_key(layout, (struct key){KEY_TRACE, i}, chart->traces[i].label,
                    chart->traces[i].remark);
    int plain = chart->count == 1 ? 0 : NO_TRACE;
    if (layout->has_band)
        add_key(layout, (struct key){KEY_BAND, plain}, "95% interval", NULL);
    if (layout->has_untrusted)
        add_key(layout, (struct key){KEY_UNTRUSTED, plain}, "not trusted", NULL);
    if (chart->level_label)
        add_key(layout, (struct key){KEY_LEVEL, NO_TRACE}, chart->level_label, NULL);
}

/* Returns the whole height. */
static double plan_frame(struct layout *layout)
{
    const Chart *chart = layout->chart;
    const struct canvas *canvas = layout->canvas;
    double line = layout->line, widest = 0;
    for (size_t i = 0; i < layout->y_ticks.count; i++)
        widest = fmax(widest, text_width(canvas, tick_label(&layout->y_ticks, i).text));
    double headings =
        !!chart->title + !!chart->subtitle + (chart->x_per_way > 0 ? 2 : canvas->in_cells);
    layout->left = widest + line * (canvas->in_cells ? 0.75 : 2.1);
    layout->right = canvas->width - 1.25 * line;
    layout->top = line * (headings + (canvas->in_cells ? 1.5 : 0.9));
    layout->bottom = layout->top + canvas->plot_height;
    double rows = layout->keys ? (double)layout->key[layout->keys - 1].row + 1.5 : 0;
    return layout->bottom + line * (rows + (canvas->in_cells ? 3 : 2.7));
}

static void draw_headings(const struct layout *layout)
{
    const double BOLD_WIDER = 1.15;
    const Chart *chart = layout->chart;
    struct canvas *canvas = layout->canvas;
    double line = layout->line, y = canvas->in_cells ? line / 2 : line * 0.8,
           room = canvas->width - line;
    if (chart->title) {
        g_autofree char *title =
            fitted(layout, chart->title, canvas->in_cells ? room : room / BOLD_WIDER);
        canvas->text(canvas, (struct lettering){{line / 2, y}, ANCHOR_START, INK, .bold = true},
                     title);
        y += line;
    }
    if (chart->subtitle) {
        g_autofree char *subtitle = fitted(layout, chart->subtitle, room);
        put_text(layout, line / 2, y, ANCHOR_START, FAINT_INK, subtitle);
    }
    double middle = (layout->left + layout->right) / 2;
    g_autofree char *y_title = fitted(
        layout, chart->y.title, canvas->in_cells ? middle - 2 * line : canvas->plot_height + line);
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
        double x = place(layout, at, 0).x;
        put_text(layout, x, layout->top - line * 0.75, ANCHOR_MIDDLE, FAINT_INK,
                 tick_label(&ways, i).text);
        if (!layout->canvas->in_cells)
            put_line(layout, (struct xy){x, layout->top}, (struct xy){x, layout->top - line / 5},
                     (struct pen){FAINT_INK, 1});
    }
    put_text(layout, (layout->left + layout->right) / 2, layout->top - line * 1.65, ANCHOR_MIDDLE,
             FAINT_INK, "ways");
}

static void draw_axes(const struct layout *layout)
{
    struct canvas *canvas = layout->canvas;
    struct pen grid = {GRID_INK, 1};
    double line = layout->line;
    for (size_t i = 0; i < layout->y_ticks.count; i++) {
        double y = place(layout, 0, tick_at(&layout->y_ticks, i)).y;
        put_text(layout, layout->left - line * 0.3, y, ANCHOR_END, INK,
                 tick_label(&layout->y_ticks, i).text);
        if (!canvas->in_cells)
            put_line(layout, (struct xy){layout->left, y}, (struct xy){layout->right, y}, grid);
    }
    for (size_t i = 0; i < layout->x_ticks.count; i++) {
        double x = place(layout, tick_at(&layout->x_ticks, i), 0).x;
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
        put_line(layout, place(layout, layout->x_low, layout->chart->level),
                 place(layout, layout->x_high, layout->chart->level),
                 (struct pen){FAINT_INK, 1, true});
}

static void draw_rules(const struct layout *layout)
{
    const GArray *rules = layout->chart->rules;
    double line = layout->line, taken_to = 0;
    for (size_t i = 0; i < rules->len; i++) {
        const struct rule *rule = &g_array_index(rules, struct rule, i);
        double x = place(layout, rule->x, 0).x;
        uint32_t rgb = colour_of(layout->chart, rule->trace);
        put_line(layout, (struct xy){x, layout->top + line * 1.2}, (struct xy){x, layout->bottom},
                 (struct pen){rgb, 1, true});
        if (!rule->label)
            continue;
        g_autofree char *label = fitted(layout, rule->label, 9 * line);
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
        struct xy ends[] = {place(layout, dot->x, dot->high), place(layout, dot->x, dot->low)};
        if (!dot->untrusted && isfinite(dot->low) && isfinite(dot->high))
            g_array_insert_vals(outline, outline->len / 2, ends, 2);
    }
    if (outline->len > 2)
        layout->canvas->fill(layout->canvas, (struct xy *)outline->data, outline->len,
                             colour_of(layout->chart, index), BAND_OPACITY);
}

static struct xy place_dot(const struct layout *layout, const struct trace *trace,
                           const struct dot *dot)
{
    struct xy at = place(layout, dot->x, trace->style == TRACE_RUG ? layout->y_low : dot->y);
    at.y -= trace->style == TRACE_RUG ? layout->line / 3 : 0;
    return at;
}

static void draw_trace(const struct layout *layout, int index)
{
    const struct trace *trace = &layout->chart->traces[index];
    uint32_t rgb = colour_of(layout->chart, index);
    const struct dot *trusted = NULL;
    EACH_DOT (dot, trace) {
        if (trace->style != TRACE_LINE || dot->untrusted)
            continue;
        if (trusted)
            put_line(layout, place_dot(layout, trace, trusted), place_dot(layout, trace, dot),
                     (struct pen){rgb, 2});
        trusted = dot;
    }
    double radius = layout->radius * (trace->style == TRACE_LINE ? 1 : 0.6);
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
    struct layout layout = {chart, canvas, canvas->line_height, canvas->line_height / 5};
    find_ranges(&layout);
    plan_legend(&layout);
    canvas->begin(canvas, plan_frame(&layout));
    draw_headings(&layout);
    draw_axes(&layout);
    for (int i = 0; i < (int)chart->count; i++)
        draw_band(&layout, i);
    draw_rules(&layout);
    for (int i = 0; i < (int)chart->count; i++)
        draw_trace(&layout, i);
    for (size_t i = 0; i < layout.keys; i++) {
        draw_key(&layout, &layout.key[i]);
        g_free(layout.key[i].text);
    }
    if (canvas->tip)
        draw_tips(&layout);
}
