/* CSV and JSON Lines: a row's counters follow its fixed columns. */
#include "analysis/show/export/export.h"
#include "analysis/show/report/report.h"
#include "base/text.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_COUNTER_COLUMNS = 4096 };

struct sheet {
    FILE *out;
    size_t fixed;
    struct column columns[MAX_DATASET_COLUMNS];
    GPtrArray *names; /* of the counters of every source */
    GArray *places;   /* for each counter of the present source, its index among those */
    struct value *counters;
    void (*print_row)(const struct sheet *sheet, const struct value *values);
};

static void place_counters(struct sheet *sheet, const struct dataset *dataset, const Curve *curve)
{
    g_autoptr(GPtrArray) own = dataset_counter_names(dataset, curve);
    g_array_set_size(sheet->places, 0);
    for (size_t i = 0; i < own->len && sheet->names->len <= MAX_COUNTER_COLUMNS; i++) {
        unsigned place = sheet->names->len;
        if (!g_ptr_array_find_with_equal_func(sheet->names, own->pdata[i], g_str_equal, &place))
            g_ptr_array_add(sheet->names, g_strdup(own->pdata[i]));
        g_array_append_val(sheet->places, place);
    }
}

static bool visit_row(const struct row *row, void *context, G_GNUC_UNUSED GError **error)
{
    struct sheet *sheet = context;
    memset(sheet->counters, 0, sheet->names->len * sizeof *sheet->counters);
    for (size_t i = 0; i < sheet->places->len; i++)
        sheet->counters[g_array_index(sheet->places, unsigned, i)] = row->counters[i];
    sheet->print_row(sheet, row->values);
    return true;
}

static const char *column_name(const struct sheet *sheet, size_t index)
{
    return index < sheet->fixed ? sheet->columns[index].name
                                : sheet->names->pdata[index - sheet->fixed];
}

static struct value column_value(const struct sheet *sheet, const struct value *values,
                                 size_t index)
{
    return index < sheet->fixed ? values[index] : sheet->counters[index - sheet->fixed];
}

/* RFC 4180 allows line breaks in a field, and no other control character. */
static void print_csv_text(FILE *out, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autoptr(GString) field = g_string_new(NULL);
    for (size_t i = 0; lines[i]; i++) {
        g_autofree char *line = text_printable(lines[i]);
        g_string_append_printf(field, "%s%s", i ? "\n" : "", line);
    }
    /* A spreadsheet would run it as a formula. */
    if (strspn(field->str + strspn(field->str, " \n"), "=+-@"))
        g_string_prepend_c(field, '\'');
    const char *quote = strpbrk(field->str, ",;\"\n") ? "\"" : "";
    g_string_replace(field, "\"", "\"\"", 0);
    fprintf(out, "%s%s%s", quote, field->str, quote);
}

static void print_csv_row(const struct sheet *sheet, const struct value *values)
{
    for (size_t i = 0; i < sheet->fixed + sheet->names->len; i++) {
        struct value value =
            values ? column_value(sheet, values, i) : value_text(column_name(sheet, i));
        fputs(i ? "," : "", sheet->out);
        if (value.type == VALUE_INTEGER)
            fprintf(sheet->out, "%" PRId64, value.integer);
        else if (value.type == VALUE_REAL)
            fprintf(sheet->out, "%.15g", value.real);
        else if (value.type == VALUE_BOOLEAN)
            fputs(value.integer ? "true" : "false", sheet->out);
        else if (value.type == VALUE_TEXT)
            print_csv_text(sheet->out, value.text);
    }
    fputs("\r\n", sheet->out);
}

static void print_json_row(const struct sheet *sheet, const struct value *values)
{
    json_t *json = json_object();
    for (size_t i = 0; i < sheet->fixed + sheet->names->len; i++)
        json_object_set_new(json, column_name(sheet, i),
                            value_json(column_value(sheet, values, i)));
    json_print(sheet->out, json, false);
}

static bool print_sheet(struct sheet *sheet, const struct dataset *dataset, struct sources sources,
                        GError **error)
{
    g_autoptr(GPtrArray) names = sheet->names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) places = g_array_new(false, false, sizeof(unsigned));
    sheet->places = places;
    sheet->fixed = dataset->columns(sheet->columns);
    for (size_t i = 0; i < sources.count; i++)
        place_counters(sheet, dataset, sources.list[i].curve);
    if (names->len > MAX_COUNTER_COLUMNS)
        return fail(error, "these recordings have more than %d counters between them; use SQLite",
                    MAX_COUNTER_COLUMNS);
    g_autofree struct value *counters = g_new(struct value, names->len + 1);
    sheet->counters = counters;
    if (sheet->print_row == print_csv_row)
        print_csv_row(sheet, NULL);
    for (size_t i = 0; i < sources.count; i++) {
        place_counters(sheet, dataset, sources.list[i].curve);
        if (dataset_takes(dataset, sources.list, i) &&
            !dataset->rows(&sources.list[i], visit_row, sheet, error))
            return false;
    }
    return true;
}

bool print_csv(const struct dataset *dataset, struct sources sources, FILE *out, GError **error)
{
    return print_sheet(&(struct sheet){.out = out, .print_row = print_csv_row}, dataset, sources,
                       error);
}

bool print_json_lines(const struct dataset *dataset, struct sources sources, FILE *out,
                      GError **error)
{
    return print_sheet(&(struct sheet){.out = out, .print_row = print_json_row}, dataset, sources,
                       error);
}

static json_t *describe_source(const struct source *source)
{
    const PerfHeader *header = source->curve->header;
    const PerfHeader__PirateSetup *cache = header->p_setup;
    json_t *clock =
        header->has_monotonic_ns
            ? json_pack("{ss so so ss?}", "source", "CLOCK_MONOTONIC", "monotonic_ns",
                        value_json(value_counted(true, header->monotonic_ns)), "wall_clock_ns",
                        value_json(value_counted(true, header->wall_clock_ns)), "utc",
                        source->began)
            : json_null();
    return json_pack("{ss ss so ss so so so so sb}", "recording", source->id, "file",
                     source->curve->name, "tool_version", json_text(header->tool_version),
                     "command", source->curve->command, "labels", labels_json(header), "machine",
                     machine_json(header), "cache",
                     cache_json(cache->cache_size, cache->ways, cache->stride), "clock", clock,
                     "complete", source->curve->complete);
}

json_t *csv_manifest(const struct dataset *dataset, struct sources sources)
{
    struct column columns[MAX_DATASET_COLUMNS];
    json_t *meanings = json_object(), *recordings = json_array();
    for (size_t i = 0, count = dataset->columns(columns); i < count; i++)
        json_object_set_new(meanings, columns[i].name, json_string(columns[i].meaning));
    for (size_t i = 0; i < sources.count; i++)
        if (dataset_takes(&RECORDINGS_DATASET, sources.list, i))
            json_array_append_new(recordings, describe_source(&sources.list[i]));
    return json_pack("{si ss ss so so}", "schema", DATASET_SCHEMA, "tool_version", PIRATE_VERSION,
                     "table", dataset->name, "recordings", recordings, "columns", meanings);
}
