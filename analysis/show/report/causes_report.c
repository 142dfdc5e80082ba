#include "analysis/show/report/causes_report.h"

#include "analysis/show/report/data_report.h"
#include "base/code_name.h"

#include <string.h>

enum { SHOWN_OF_EACH = 5, NAME_CHARACTERS = 60 };

/* A share that would be shown as 0%. */
static const double LEAST_SHARE = 0.005;

static char *shown_name(const Causes *causes, const struct cause *cause)
{
    if (!cause->data)
        return code_name_shortened(cause->name, NAME_CHARACTERS);
    g_autofree char *name = data_shown_name(cause->data, NAME_CHARACTERS);
    bool has_parts = cause->data->has_sites;
    for (size_t i = 0; i < causes->data->pieces->len; i++)
        has_parts |= g_strcmp0(data_rank_at(causes->data->pieces, i)->mapping, cause->name) == 0;
    return g_strconcat(!cause->data->site && has_parts ? "the rest of " : "", name, NULL);
}

static void append_share(GString *text, const char *lead, const Causes *causes,
                         const struct cause *cause)
{
    g_autofree char *name = shown_name(causes, cause);
    g_string_append_printf(text, "%s%.0f%% (%.0f%% to %.0f%%) of the added %s%s.",
                           text->len ? " " : "", 100 * cause->share.value, 100 * cause->share.low,
                           100 * cause->share.high, lead, name);
}

static bool may_have_sites(const Curve *curve, const struct data_rank *data)
{
    return !curve->header->t_setup->allocations && data->kind == DATA_MAPPING &&
           (g_str_equal(data->name, "[heap]") || strstr(data->name, "anonymous"));
}

char *causes_paragraph(const Assessment *assessment, const Causes *causes)
{
    const struct cause *data = sure_cause(causes, CAUSED_BY_DATA),
                       *function = sure_cause(causes, CAUSED_BY_FUNCTION);
    if (assessment->verdict != VERDICT_SENSITIVE || (!data && !function))
        return NULL;
    GString *text = g_string_new(NULL);
    if (data)
        append_share(text,
                     data->data->kind == DATA_ALLOCATION ? "misses are in memory allocated by "
                                                         : "misses are in ",
                     causes, data);
    g_autofree char *advice = data ? advice_on_neighbours(causes->data, data->data) : NULL;
    if (advice)
        g_string_append_printf(text, " %s", advice);
    if (data && may_have_sites(assessment->curve, data->data))
        g_string_append(text, " Record with --allocations to see which code allocated it.");
    if (function)
        append_share(text, "time is spent in ", causes, function);
    return g_string_free(text, false);
}

Table *causes_table(const Causes *causes)
{
    Table *table = table_new();
    for (enum cause_subject subject = 0; subject < CAUSE_SUBJECTS; subject++)
        for (size_t i = 0; i < MIN(causes->of[subject]->len, SHOWN_OF_EACH); i++) {
            const struct cause *cause = &g_array_index(causes->of[subject], struct cause, i);
            g_autofree char *name = shown_name(causes, cause);
            if (cause->share.value < LEAST_SHARE)
                break;
            table_row(table, cause == sure_cause(causes, subject) ? TONE_STRONG : TONE_PLAIN);
            table_cell(table, "share", ALIGN_RIGHT, "%.0f%%", 100 * cause->share.value);
            table_cell(table, "95%", ALIGN_RIGHT, "%.0f%% to %.0f%%", 100 * cause->share.low,
                       100 * cause->share.high);
            table_cell(table, "of the added", ALIGN_LEFT, "%s", cause->data ? "misses" : "time");
            table_cell(table, "in", ALIGN_LEFT, "%s", name);
        }
    return table;
}

void causes_print(const Curve *curve, FILE *out, enum style style)
{
    g_autoptr(Causes) causes = find_causes(curve);
    g_autoptr(Table) table = causes_table(causes);
    table_print_captioned(table,
                          has_causes(causes)
                              ? "What accounts for the slowdown:"
                              : "No causes can be ranked: that takes a sure slowdown, and either a "
                                "sure rise in misses or a recording with --functions.",
                          out, style);
}

json_t *causes_json(const Causes *causes)
{
    json_t *json = json_object();
    for (enum cause_subject subject = 0; subject < CAUSE_SUBJECTS; subject++) {
        json_t *list = causes->of[subject]->len ? json_array() : json_null();
        for (size_t i = 0; i < causes->of[subject]->len; i++) {
            const struct cause *cause = &g_array_index(causes->of[subject], struct cause, i);
            json_array_append_new(
                list, json_pack("{ss ss so so so sb}", "name", cause->name, "kind",
                                cause->data ? data_kind_name(cause->data->kind) : "function",
                                "share", json_measure(cause->share.value), "share_low",
                                json_measure(cause->share.low), "share_high",
                                json_measure(cause->share.high), "sure",
                                cause == sure_cause(causes, subject)));
        }
        json_object_set_new(json, subject == CAUSED_BY_DATA ? "data" : "functions", list);
    }
    return json;
}
