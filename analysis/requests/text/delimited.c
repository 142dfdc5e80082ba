#include "analysis/requests/text/delimited.h"

#include <csv.h>
#include <string.h>

struct delimited {
    struct csv_parser parser;
    GString *values; /* of the row so far, each with its NUL */
    size_t count, starts[MAX_FIELDS];
    bool ended;
};

Delimited *delimited_new(char delimiter)
{
    Delimited *rows = g_new0(Delimited, 1);
    csv_init(&rows->parser, CSV_APPEND_NULL);
    csv_set_delim(&rows->parser, delimiter);
    csv_set_blk_size(&rows->parser, 64 << 10);
    rows->values = g_string_new(NULL);
    return rows;
}

void delimited_free(Delimited *rows)
{
    if (!rows)
        return;
    csv_free(&rows->parser);
    g_string_free(rows->values, true);
    g_free(rows);
}

static void add_value(void *value, size_t length, void *context)
{
    Delimited *rows = context;
    if (rows->count == MAX_FIELDS)
        return;
    rows->starts[rows->count++] = rows->values->len;
    g_string_append_len(rows->values, value, (gssize)length + 1);
}

static void end_row(G_GNUC_UNUSED int ending, void *rows)
{
    ((Delimited *)rows)->ended = true;
}

bool delimited_add_line(Delimited *rows, const char *line, struct fields *fields)
{
    if (rows->ended)
        rows->count = rows->values->len = rows->ended = false;
    csv_parse(&rows->parser, line, strlen(line), add_value, end_row, rows);
    csv_parse(&rows->parser, "\n", 1, add_value, end_row, rows);
    fields->count = rows->ended ? rows->count : 0;
    for (size_t i = 0; i < fields->count; i++) {
        fields->names[i] = NULL;
        fields->values[i] = rows->values->str + rows->starts[i];
    }
    return rows->ended;
}

void delimited_drop_row(Delimited *rows)
{
    csv_fini(&rows->parser, NULL, NULL, NULL);
    rows->ended = true;
}
