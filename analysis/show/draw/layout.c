#include "analysis/show/draw/layout.h"

#include <math.h>

struct xy layout_place(const struct layout *layout, double x, double y)
{
    double across = (x - layout->x_low) / (layout->x_high - layout->x_low);
    double up = (y - layout->y_low) / (layout->y_high - layout->y_low);
    return (struct xy){layout->left + CLAMP(across, 0, 1) * (layout->right - layout->left),
                       layout->bottom - CLAMP(up, 0, 1) * (layout->bottom - layout->top)};
}

static void find_ranges(struct layout *layout)
{
    const Chart *chart = layout->chart;
    double x_low = chart->x.least, x_high = chart->x.most, y_low = chart->y.least,
           y_high = chart->y.most;
    for (const struct trace *trace = chart->traces; trace < chart->traces + chart->count; trace++)
        EACH_DOT (dot, trace) {
            x_low = fmin(x_low, dot->x);
            x_high = fmax(x_high, dot->x_high > dot->x_low ? dot->x_high : dot->x);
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
    size_t across = (size_t)(layout->canvas->width / layout->line / 3.6);
    layout->x_ticks = chart->x.doubles ? doubling_ticks(x_low, x_high, across)
                                       : round_ticks(x_low, x_high, across, chart->x.binary);
    layout->x_low = layout->x_ticks.first;
    layout->x_high = tick_at(&layout->x_ticks, layout->x_ticks.count - 1);
}

static void add_key(struct layout *layout, struct key key, const char *label, const char *remark)
{
    double margin = layout->line / 2, sample = 2 * layout->line;
    g_autofree char *tail = remark ? g_strdup_printf(" (%s)", remark) : g_strdup("");
    g_autofree char *head =
        fit_text(layout->canvas, label,
                 layout->canvas->width - 2 * margin - sample - text_width(layout->canvas, tail));
    key.text = g_strconcat(head, tail, NULL);
    key.x = margin;
    if (layout->keys) {
        const struct key *last = &layout->key[layout->keys - 1];
        double after = last->x + sample + text_width(layout->canvas, last->text) + layout->line;
        bool listed =
            last->kind == KEY_TRACE && layout->chart->traces[last->trace].style <= TRACE_POINTS;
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
        add_key(
            layout,
            (struct key){chart->traces[0].style == TRACE_POINTS ? KEY_WHISKER : KEY_BAND, plain},
            "95% interval", NULL);
    if (layout->has_untrusted)
        add_key(layout, (struct key){KEY_UNTRUSTED, plain}, "not trusted", NULL);
    if (chart->level_label)
        add_key(layout, (struct key){KEY_LEVEL, NO_TRACE}, chart->level_label, NULL);
}

static void plan_frame(struct layout *layout)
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
    layout->height = layout->bottom + line * (rows + (canvas->in_cells ? 3 : 2.7));
}

void layout_plan(struct layout *layout, const Chart *chart, struct canvas *canvas)
{
    *layout = (struct layout){chart, canvas, canvas->line_height, canvas->line_height / 5};
    find_ranges(layout);
    plan_legend(layout);
    plan_frame(layout);
}

void layout_clear(struct layout *layout)
{
    while (layout->keys)
        g_free(layout->key[--layout->keys].text);
}
