#include "analysis/show/table.h"

#include "base/text.h"

#include <math.h>
#include <unistd.h>

enum { MAX_COLUMNS = 24, GAP = 2 };

struct table {
    size_t columns, rows;
    enum align aligns[MAX_COLUMNS];
    GPtrArray *headings, *cells;
    GByteArray *tones;
};

Table *table_new(void)
{
    Table *table = g_new0(Table, 1);
    table->headings = g_ptr_array_new_with_free_func(g_free);
    table->cells = g_ptr_array_new_with_free_func(g_free);
    table->tones = g_byte_array_new();
    return table;
}

void table_free(Table *table)
{
    if (!table)
        return;
    g_ptr_array_unref(table->headings);
    g_ptr_array_unref(table->cells);
    g_byte_array_unref(table->tones);
    g_free(table);
}

void table_row(Table *table, enum tone tone)
{
    uint8_t byte = tone;
    g_byte_array_append(table->tones, &byte, 1);
    table->rows++;
}

void table_cell(Table *table, const char *heading, enum align align, const char *format, ...)
{
    if (table->rows == 1) {
        g_assert(table->columns < MAX_COLUMNS);
        table->aligns[table->columns++] = align;
        g_ptr_array_add(table->headings, text_printable(heading));
    }
    DECLARE_FORMATTED(text, format);
    g_ptr_array_add(table->cells, text_printable(text));
}

void table_number(Table *table, const char *heading, int decimals, double value)
{
    if (isfinite(value))
        table_cell(table, heading, ALIGN_RIGHT, "%.*f", decimals, value);
    else
        table_cell(table, heading, ALIGN_RIGHT, "-");
}

void table_interval(Table *table, const char *heading, bool signs, double low, double high)
{
    if (isfinite(low) && isfinite(high) && low != high)
        table_cell(table, heading, ALIGN_RIGHT, signs ? "%+.2f to %+.2f" : "%.2f to %.2f", low,
                   high);
    else if (isfinite(low) && isnan(high))
        table_cell(table, heading, ALIGN_RIGHT, signs ? "%+.2f or more" : "%.2f or more", low);
    else
        table_cell(table, heading, ALIGN_RIGHT, "%s", "");
}

/* Row 0 is the headings. */
static const char *cell(const Table *table, size_t row, size_t column)
{
    return row ? table->cells->pdata[(row - 1) * table->columns + column]
               : table->headings->pdata[column];
}

static void print_in_markdown(const Table *table, FILE *out)
{
    for (size_t row = 0; table->rows && row <= table->rows; row++) {
        for (size_t column = 0; column < table->columns; column++) {
            fputs("| ", out);
            print_markdown(out, cell(table, row, column));
            fputc(' ', out);
        }
        fputs("|\n", out);
        for (size_t column = 0; row == 0 && column < table->columns; column++)
            fputs(table->aligns[column] == ALIGN_LEFT ? "|---" : "|--:", out);
        fputs(row == 0 ? "|\n" : "", out);
    }
}

/* The first column, and those from `first` up to `end`. */
static void print_columns(const Table *table, const int *widths, size_t first, size_t end,
                          FILE *out, enum style style)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t row = 0; row <= table->rows; row++) {
        for (size_t column = 0; column < end; column = MAX(column + 1, first)) {
            const char *whole = cell(table, row, column);
            g_autofree char *text = display_width(whole) > widths[column]
                                        ? text_shortened(whole, widths[column])
                                        : g_strdup(whole);
            int padding = MAX(widths[column] - display_width(text), 0);
            bool left = table->aligns[column] == ALIGN_LEFT;
            g_string_append_printf(line, "%*s%s%*s", left ? 0 : padding, "", text,
                                   (left ? padding : 0) + GAP, "");
        }
        print_line(out, style == STYLE_COLOUR, row ? table->tones->data[row - 1] : TONE_STRONG,
                   line);
    }
}

void table_print(const Table *table, FILE *out, enum style style)
{
    if (style == STYLE_MARKDOWN) {
        print_in_markdown(table, out);
        return;
    }
    int widths[MAX_COLUMNS] = {0};
    for (size_t row = 0; row <= table->rows; row++)
        for (size_t column = 0; column < table->columns; column++)
            widths[column] = MAX(widths[column], display_width(cell(table, row, column)));

    /* What does not fit a terminal goes on below, beside the first column again. */
    int room = isatty(fileno(out)) ? terminal_width(out) : G_MAXINT;
    for (size_t first = 1, end = 1; table->rows && (first == 1 || first < table->columns);
         first = MAX(end, 2)) {
        int used = widths[0] = MIN(widths[0], room / 2);
        for (; end < table->columns; end++) {
            widths[end] = MIN(widths[end], room - widths[0] - GAP);
            used += GAP + widths[end];
            if (used > room)
                break;
        }
        fputs(first > 1 ? "\n" : "", out);
        print_columns(table, widths, first, end, out, style);
    }
}

void table_print_html(const Table *table, FILE *out)
{
    fputs("<div class=\"scroll\"><table>\n", out);
    for (size_t row = 0; table->rows && row <= table->rows; row++) {
        const char *tag = row ? "td" : "th";
        fputs(row && table->tones->data[row - 1] == TONE_DOUBT ? "<tr class=\"doubt\">" : "<tr>",
              out);
        for (size_t column = 0; column < table->columns; column++) {
            fprintf(out, "<%s%s>", tag, table->aligns[column] == ALIGN_LEFT ? " class=\"l\"" : "");
            print_markup(out, cell(table, row, column));
            fprintf(out, "</%s>", tag);
        }
        fputs("</tr>\n", out);
    }
    fputs("</table></div>\n", out);
}

void table_print_captioned(const Table *table, const char *caption, FILE *out, enum style style)
{
    fputc('\n', out);
    print_styled(out, style, TONE_PLAIN, "", caption);
    fputs(style == STYLE_MARKDOWN ? "\n" : "", out);
    table_print(table, out, style);
}
