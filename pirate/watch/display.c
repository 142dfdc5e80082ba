#include "pirate/watch/display.h"

#include "analysis/show/value.h"
#include "base/text.h"

#include <math.h>

static const char ROW_FORMAT[] = "%8s %8s %5s %16s %16s %7s\n";

static struct misses gb_per_s(const struct reading *reading)
{
    return misses_times(reading->misses_per_s, PROBED_LINE_BYTES / 1e9);
}

static void add_figure(json_t *json, const char *key, const char *low_key, const char *high_key,
                       struct misses figure, json_t *(*number)(double))
{
    json_object_update_new(json, json_pack("{so so so}", key, number(figure.value), low_key,
                                           number(figure.low), high_key, number(figure.high)));
}

static void print_json(FILE *out, const struct stat_row *row, double time_s, bool total)
{
    json_t *json = json_pack("{si so sb so}", "pid", row->pid, "time_s", json_measure(time_s),
                             "total", total, "busy_cpus", json_measure(row->reading.busy_cpus));
    add_figure(json, "target_bytes", "target_low_bytes", "target_high_bytes",
               row->reading.held_bytes, json_whole);
    add_figure(json, "misses_per_s", "misses_per_s_low", "misses_per_s_high",
               row->reading.misses_per_s, json_whole);
    add_figure(json, "gb_per_s", "gb_per_s_low", "gb_per_s_high", gb_per_s(&row->reading),
               json_measure);
    json_print(out, json, false);
}

/* Where it may as well be twice as much, only the upper end tells anything. */
static char *figure_text(struct misses figure, struct short_text (*in_words)(double))
{
    if (isnan(figure.value) || figure.high == 0)
        return g_strdup(in_words(figure.value).text);
    if (isnan(figure.high))
        return g_strconcat("over ", in_words(figure.low).text, NULL);
    if (figure.high >= 2 * figure.value)
        return g_strconcat("under ", in_words(figure.high).text, NULL);
    return g_strdup_printf("%s +-%2.0f%%", in_words(figure.value).text,
                           ceil(50 * (figure.high - figure.low) / figure.value));
}

static void print_row(FILE *out, const struct stat_row *row, double time_s, bool total)
{
    const struct reading *reading = &row->reading;
    g_autofree char *time = total ? g_strdup("total") : g_strdup_printf("%.1f s", time_s),
                    *pid = g_strdup_printf("%d", row->pid),
                    *cpus = isnan(reading->busy_cpus) ? g_strdup("-")
                                                      : g_strdup_printf("%.2f", reading->busy_cpus),
                    *held = figure_text(reading->held_bytes, text_bytes),
                    *misses = figure_text(misses_times(reading->misses_per_s, 1e-6), text_number);
    fprintf(out, ROW_FORMAT, time, pid, cpus, held, misses,
            text_number(round(100 * gb_per_s(reading).value) / 100).text);
}

void display_rows(struct display *display, const struct stat_row *rows, size_t count, double time_s,
                  bool total)
{
    if (!display->json && !display->printed)
        fprintf(display->out, ROW_FORMAT, "time", "pid", "CPUs", "cache held", "M misses/s",
                "GB/s");
    else if (!display->json && display->in_place && !total)
        fprintf(display->out, "\033[%zuF\033[J", display->printed);
    for (size_t i = 0; i < count; i++)
        (display->json ? print_json : print_row)(display->out, &rows[i], time_s, total);
    display->printed = count;
    fflush(display->out);
}
