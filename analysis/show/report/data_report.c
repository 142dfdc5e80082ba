#include "analysis/show/report/data_report.h"

#include "analysis/show/report/functions_report.h"
#include "base/code_name.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

enum {
    SHOWN_MAPPINGS = 6,
    SHOWN_IN_EACH = 5,
    SHOWN_SITES = 10,
    NAME_CHARACTERS = 40,
    SITE_CHARACTERS = 48
};

const char *data_kind_name(enum data_kind kind)
{
    static const char *const names[] = {"mapping", "symbol", "range", "allocation"};
    return names[kind];
}

/* The function gives way to its file and line. */
static char *shown_site(const struct data_rank *rank, size_t characters)
{
    const char *function = rank->site->depth ? rank->site->frames[0].function : rank->name;
    g_autofree char *place = text_shortened(rank->name + strlen(function), characters * 2 / 3);
    g_autofree char *start = code_name_shortened(function, characters - g_utf8_strlen(place, -1));
    return g_strconcat(start, place, NULL);
}

char *data_shown_name(const struct data_rank *rank, size_t characters)
{
    if (rank->kind == DATA_ALLOCATION)
        return shown_site(rank, characters);
    if (rank->kind == DATA_VARIABLE)
        return code_name_shortened(rank->name, characters);
    bool is_file = rank->kind == DATA_MAPPING && *rank->name == '/';
    return text_shortened(is_file ? strrchr(rank->name, '/') + 1 : rank->name, characters);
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
static void add_bytes(Table *table, const char *heading, double bytes)
{
    table_cell(table, heading, ALIGN_RIGHT, "%s", text_bytes(round(bytes / 1024) * 1024).text);
}

static void add_row(Table *table, const struct data_rank *rank)
{
    bool is_site = rank->kind == DATA_ALLOCATION;
    g_autofree char *name = data_shown_name(rank, is_site ? SITE_CHARACTERS : NAME_CHARACTERS);
    table_row(table, TONE_PLAIN);
    add_bytes(table, "held", rank->of[DATA_HELD].value);
    add_bytes(table, "squeezed", rank->of[DATA_SQUEEZED].value);
    add_bytes(table, "lost", rank->of[DATA_LOST].value);
    add_bytes(table, is_site ? "live" : "resident",
              rank->of[is_site ? DATA_LIVE : DATA_RESIDENT].value);
    table_number(table, "misses/µs", 2, rank->of[DATA_MISSES].value / 1e6);
    table_number(table, "when squeezed", 2, rank->of[DATA_SQUEEZED_MISSES].value / 1e6);
    table_cell(table, is_site ? "site" : "data", ALIGN_LEFT, "%s%s", rank->mapping ? "└ " : "",
               name);
}

/* The first few of that kind, or within that mapping. */
static GPtrArray *shown_ranks(const DataRanking *ranking, enum data_kind kind, const char *mapping,
                              size_t most)
{
    GPtrArray *shown = g_ptr_array_new();
    for (size_t i = 0; i < ranking->ranks->len; i++) {
        const struct data_rank *rank = data_rank_at(ranking->ranks, i);
        /* Data that is read once holds little, and must not be left out for that. */
        const double NOTABLE_SHARE = 0.1;
        if ((mapping ? g_strcmp0(rank->mapping, mapping) == 0 : rank->kind == kind) &&
            (shown->len < most || rank->share.low > NOTABLE_SHARE))
            g_ptr_array_add(shown, (void *)rank);
    }
    return shown;
}

Table *data_table(const DataRanking *ranking)
{
    Table *table = table_new();
    g_autoptr(GPtrArray) mappings = shown_ranks(ranking, DATA_MAPPING, NULL, SHOWN_MAPPINGS);
    for (size_t i = 0; i < mappings->len; i++) {
        const struct data_rank *mapping = mappings->pdata[i];
        g_autoptr(GPtrArray) parts =
            shown_ranks(ranking, DATA_MAPPING, mapping->name, SHOWN_IN_EACH);
        add_row(table, mapping);
        for (size_t part = 0; part < parts->len; part++)
            add_row(table, parts->pdata[part]);
    }
    return table;
}

Table *sites_table(const DataRanking *ranking)
{
    Table *table = table_new();
    g_autoptr(GPtrArray) sites = shown_ranks(ranking, DATA_ALLOCATION, NULL, SHOWN_SITES);
    for (size_t i = 0; i < sites->len; i++)
        add_row(table, sites->pdata[i]);
    return table;
}

char *advice_on_neighbours(const DataRanking *ranking, const struct data_rank *site)
{
    const struct data_rank *fuller = fuller_neighbour(ranking, site);
    if (!fuller)
        return NULL;
    g_autofree char *thin_name = data_shown_name(site, SITE_CHARACTERS),
                    *full_name = data_shown_name(fuller, SITE_CHARACTERS);
    return g_strdup_printf("Little of what %s allocated is cached, and that may be only what "
                           "prefetchers fetch beside the blocks of %s. Try giving those a pool of "
                           "their own.",
                           thin_name, full_name);
}

char *sites_advice(const DataRanking *ranking)
{
    g_autoptr(GPtrArray) sites = shown_ranks(ranking, DATA_ALLOCATION, NULL, 2);
    const struct site *first = sites->len ? ((struct data_rank *)sites->pdata[0])->site : NULL;
    if (!first || !first->depth || first->frames->file || !first->frames->object)
        return sites->len > 1 ? advice_on_neighbours(ranking, sites->pdata[1]) : NULL;
    return first->frames->is_unnamed
               ? advice_on_names(first->frames->object)
               : g_strdup_printf(
                     "%s has no debug information, so its sites have no lines. Build it "
                     "with -g or install its debug package, and record again.",
                     first->frames->object);
}

void data_print(const DataRanking *ranking, FILE *out, enum style style)
{
    g_autofree char *caption = data_caption(ranking), *advice = sites_advice(ranking);
    g_autoptr(Table) table = data_table(ranking), sites = sites_table(ranking);
    table_print_captioned(table, caption, out, style);
    if (ranking->has_sites)
        table_print_captioned(sites, SITES_CAPTION, out, style);
    if (!advice)
        return;
    fputc('\n', out);
    print_styled(out, style, TONE_PLAIN, "", advice);
}

static void add_figure(json_t *json, const char *stem, const char *unit, struct bounded figure)
{
    const double values[] = {figure.value, figure.low, figure.high};
    static const char *const bounds[] = {"", "_low", "_high"};
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
        g_autofree char *key = g_strconcat(stem, bounds[i], unit, NULL);
        json_object_set_new(json, key, json_whole(values[i]));
    }
}

static json_t *rank_json(const struct data_rank *rank)
{
    static const char *const keys[DATA_ADDED_MISSES][2] = {
        [DATA_HELD] = {"cached", "_bytes"},
        [DATA_SQUEEZED] = {"squeezed", "_bytes"},
        [DATA_LOST] = {"lost", "_bytes"},
        [DATA_RESIDENT] = {"resident", "_bytes"},
        [DATA_LIVE] = {"live", "_bytes"},
        [DATA_MISSES] = {"misses_per_s", ""},
        [DATA_SQUEEZED_MISSES] = {"squeezed_misses_per_s", ""}};
    json_t *stack = rank->site ? json_array() : json_null();
    for (size_t i = 0; rank->site && i < rank->site->depth; i++)
        json_array_append_new(stack, json_string(rank->site->frames[i].function));
    json_t *json = json_pack("{ss ss ss? so}", "name", rank->name, "kind",
                             data_kind_name(rank->kind), "mapping", rank->mapping, "stack", stack);
    for (enum data_figure figure = 0; figure < G_N_ELEMENTS(keys); figure++)
        add_figure(json, keys[figure][0], keys[figure][1], rank->of[figure]);
    return json;
}

json_t *data_json(const DataRanking *ranking)
{
    json_t *list = ranking->ranks->len ? json_array() : json_null();
    for (size_t i = 0; i < ranking->ranks->len; i++)
        json_array_append_new(list, rank_json(data_rank_at(ranking->ranks, i)));
    return list;
}
