#include "analysis/show/report/data_report.h"

#include "base/code_name.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

enum { SHOWN_MAPPINGS = 6, SHOWN_IN_EACH = 5, NAME_CHARACTERS = 40 };

static const struct data_rank *rank_at(const DataRanking *ranking, size_t index)
{
    return &g_array_index(ranking->ranks, struct data_rank, index);
}

char *data_caption(const DataRanking *ranking)
{
    if (ranking->ranks->len == 0)
        return g_strdup("Data cannot be ranked: what the target held in the cache is unknown.");
    if (isnan(ranking->most_bytes))
        return g_strdup("What each part of its memory held in the cache:");
    g_autofree char *from = ranking->least_bytes < ranking->most_bytes
                                ? g_strconcat(text_bytes(ranking->least_bytes).text, " to ", NULL)
                                : g_strdup("");
    return g_strdup_printf("What each part of its memory held in the cache, at the baseline and "
                           "squeezed by taking %s%s:",
                           from, text_bytes(ranking->most_bytes).text);
}

/* Probes cannot tell bytes apart. */
static struct short_text in_kibibytes(double bytes)
{
    return text_bytes(round(bytes / 1024) * 1024);
}

static void add_row(Table *table, const struct data_rank *rank)
{
    const char *file = rank->mapping || *rank->name != '/' ? NULL : strrchr(rank->name, '/') + 1;
    g_autofree char *name = (rank->kind == NAME__KIND__VARIABLE
                                 ? code_name_shortened
                                 : text_shortened)(file ? file : rank->name, NAME_CHARACTERS);
    table_row(table, TONE_PLAIN);
    table_cell(table, "held", ALIGN_RIGHT, "%s", in_kibibytes(rank->cached_bytes).text);
    table_cell(table, "squeezed", ALIGN_RIGHT, "%s", in_kibibytes(rank->squeezed_bytes).text);
    table_cell(table, "lost", ALIGN_RIGHT, "%s",
               in_kibibytes(fdim(rank->cached_bytes, rank->squeezed_bytes)).text);
    table_cell(table, "resident", ALIGN_RIGHT, "%s", in_kibibytes(rank->resident_bytes).text);
    table_cell(table, "data", ALIGN_LEFT, "%s%s", rank->mapping ? "└ " : "", name);
}

Table *data_table(const DataRanking *ranking)
{
    Table *table = table_new();
    for (size_t i = 0, mappings = 0; i < ranking->ranks->len && mappings < SHOWN_MAPPINGS; i++) {
        const struct data_rank *mapping = rank_at(ranking, i);
        if (mapping->mapping)
            continue;
        add_row(table, mapping);
        mappings++;
        for (size_t part = 0, shown = 0; part < ranking->ranks->len && shown < SHOWN_IN_EACH;
             part++)
            if (g_strcmp0(rank_at(ranking, part)->mapping, mapping->name) == 0) {
                add_row(table, rank_at(ranking, part));
                shown++;
            }
    }
    return table;
}

void data_print(const DataRanking *ranking, FILE *out, enum style style)
{
    g_autofree char *caption = data_caption(ranking);
    g_autoptr(Table) table = data_table(ranking);
    table_print_captioned(table, caption, out, style);
}

json_t *data_json(const DataRanking *ranking)
{
    json_t *list = ranking->ranks->len ? json_array() : json_null();
    for (size_t i = 0; i < ranking->ranks->len; i++) {
        const struct data_rank *rank = rank_at(ranking, i);
        const char *kind = !rank->mapping                    ? "mapping"
                           : rank->kind == NAME__KIND__RANGE ? "range"
                                                             : "symbol";
        json_array_append_new(list, json_pack("{ss ss ss? so so so}", "name", rank->name, "kind",
                                              kind, "mapping", rank->mapping, "resident_bytes",
                                              json_whole(rank->resident_bytes), "cached_bytes",
                                              json_whole(rank->cached_bytes), "squeezed_bytes",
                                              json_whole(rank->squeezed_bytes)));
    }
    return list;
}
