#include "analysis/show/report/functions_report.h"

#include "base/code_name.h"
#include "base/text.h"

#include <string.h>

enum { SHOWN = 10, NAME_CHARACTERS = 48 };

char *ranking_caption(const Ranking *ranking)
{
    if (ranking->functions->len == 0)
        return g_strdup("Functions cannot be ranked without a trusted slowdown.");
    g_autofree char *from = ranking->least_bytes < ranking->most_bytes
                                ? g_strconcat(text_bytes(ranking->least_bytes).text, " to ", NULL)
                                : g_strdup("");
    return g_strdup_printf(
        "Time per %s by function%s, at the baseline and with %s%s taken:", work_unit(ranking->work),
        ranking->beyond_regions ? " (outside regions too)" : "", from,
        text_bytes(ranking->most_bytes).text);
}

Table *ranking_table(const Ranking *ranking)
{
    Table *table = table_new();
    for (size_t i = 0; i < MIN(ranking->functions->len, SHOWN); i++) {
        const struct function_gain *gain =
            &g_array_index(ranking->functions, struct function_gain, i);
        g_autofree char *name = code_name_shortened(gain->name, NAME_CHARACTERS);
        g_autofree char *object = g_path_get_basename(gain->object);
        g_autofree char *short_object = text_shortened(object, NAME_CHARACTERS / 2);
        table_row(table, gain->gain_ns > gain->margin_ns ? TONE_STRONG : TONE_PLAIN);
        table_cell(table, "gain", ALIGN_RIGHT, "%s%s", gain->gain_ns > 0 ? "+" : "",
                   text_duration(gain->gain_ns).text);
        table_cell(table, "95%", ALIGN_RIGHT, "± %s", text_duration(gain->margin_ns).text);
        table_cell(table, "baseline", ALIGN_RIGHT, "%s", text_duration(gain->baseline_ns).text);
        table_cell(table, "share", ALIGN_RIGHT, "%.0f%%",
                   100 * gain->baseline_ns / ranking->baseline_ns);
        table_cell(table, "function", ALIGN_LEFT, "%s", name);
        table_cell(table, "in", ALIGN_LEFT, "%s", strcmp(object, gain->name) ? short_object : "");
    }
    return table;
}

char *ranking_advice(const Ranking *ranking)
{
    /* Even a file with symbols has none for its stubs. */
    const double NOTABLE_SHARE = 0.02;
    for (size_t i = 0; i < MIN(ranking->functions->len, SHOWN); i++) {
        const struct function_gain *gain =
            &g_array_index(ranking->functions, struct function_gain, i);
        if (gain->is_unnamed && gain->pressed_ns > NOTABLE_SHARE * ranking->baseline_ns)
            return advice_on_names(gain->object);
    }
    return NULL;
}

char *advice_on_names(const char *object)
{
    return g_strdup_printf("%s has no names for some functions, so they go by their address. To "
                           "get the names, install its debug package or set DEBUGINFOD_URLS to "
                           "your distribution's server, and record again.",
                           object);
}

void ranking_print(const Ranking *ranking, FILE *out, enum style style)
{
    g_autofree char *caption = ranking_caption(ranking);
    g_autoptr(Table) table = ranking_table(ranking);
    g_autofree char *advice = ranking_advice(ranking);
    table_print_captioned(table, caption, out, style);
    if (!advice)
        return;
    fputc('\n', out);
    print_styled(out, style, TONE_PLAIN, "", advice);
}

json_t *ranking_json(const Ranking *ranking)
{
    json_t *list = json_array();
    for (size_t i = 0; i < ranking->functions->len; i++) {
        const struct function_gain *gain =
            &g_array_index(ranking->functions, struct function_gain, i);
        json_array_append_new(
            list, json_pack("{ss ss so so so so}", "name", gain->name, "object", gain->object,
                            "baseline_ns", json_measure(gain->baseline_ns), "gain_ns",
                            json_measure(gain->gain_ns), "gain_low_ns",
                            json_measure(gain->gain_ns - gain->margin_ns), "gain_high_ns",
                            json_measure(gain->gain_ns + gain->margin_ns)));
    }
    return list;
}
