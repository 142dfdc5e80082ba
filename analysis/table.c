#include "analysis/table.h"

#include "analysis/text.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { MAX_COLUMNS = 24 };

struct table {
    size_t columns, rows;
    enum align aligns[MAX_COLUMNS];
    GPtrArray *headings, *cells;
    GByteArray *tones;
};

static const char *const ESCAPES[] = {"", "\033[1m", "\033[33m", "\033[1;31m", "\033[1;32m"};
static const char RESET[] = "\033[0m";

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
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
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
    else
        table_cell(table, heading, ALIGN_RIGHT, "%s", "");
}

/* Row 0 is the headings. */
static const char *cell(const Table *table, size_t row, size_t column)
{
    return row ? table->cells->pdata[(row - 1) * table->columns + column]
               : table->headings->pdata[column];
}

static int display_width(const char *text)
{
    int width = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        width += g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
    }
    return width;
}

static void print_line(FILE *out, bool colour, enum tone tone, GString *line)
{
    colour = colour && tone != TONE_PLAIN;
    fprintf(out, "%s%s%s\n", colour ? ESCAPES[tone] : "", g_strchomp(line->str),
            colour ? RESET : "");
    g_string_truncate(line, 0);
}

void table_print(const Table *table, FILE *out, bool colour)
{
    int widths[MAX_COLUMNS] = {0};
    for (size_t row = 0; row <= table->rows; row++)
        for (size_t column = 0; column < table->columns; column++)
            widths[column] = MAX(widths[column], display_width(cell(table, row, column)));

    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t row = 0; table->rows && row <= table->rows; row++) {
        for (size_t column = 0; column < table->columns; column++) {
            const char *text = cell(table, row, column);
            int padding = widths[column] - display_width(text);
            bool left = table->aligns[column] == ALIGN_LEFT;
            g_string_append_printf(line, "%*s%s%*s  ", left ? 0 : padding, "", text,
                                   left ? padding : 0, "");
        }
        print_line(out, colour, row ? table->tones->data[row - 1] : TONE_STRONG, line);
    }
}

void table_print_markdown(const Table *table, FILE *out)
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

int terminal_columns(FILE *out)
{
    struct winsize size = {0};
    ioctl(fileno(out), TIOCGWINSZ, &size);
    return size.ws_col ? CLAMP(size.ws_col, 40, 110) : 80;
}

void print_paragraph(FILE *out, bool colour, enum tone tone, const char *lead, const char *text)
{
    g_autofree char *printable = text_printable(text);
    g_auto(GStrv) words = g_strsplit(printable, " ", -1);
    g_autoptr(GString) line = g_string_new(lead);
    int indent = display_width(lead), width = indent;
    /* A log is searched more often than it is read, so only a terminal gets folded lines. */
    int limit = isatty(fileno(out)) ? terminal_columns(out) : G_MAXINT;
    for (char **word = words; *word; word++) {
        /* A command to copy gets a line of its own, in one piece. */
        bool command =
            word > words && strcmp(*word, "pirate") == 0 && g_str_has_suffix(word[-1], ":");
        if (limit < G_MAXINT && width > indent &&
            (command || width + display_width(*word) > limit)) {
            limit = command ? G_MAXINT : limit;
            print_line(out, colour, tone, line);
            g_string_printf(line, "%*s", indent, "");
            width = indent;
        }
        g_string_append_printf(line, "%s ", *word);
        width += display_width(*word) + 1;
    }
    print_line(out, colour, tone, line);
}

void print_markdown(FILE *out, const char *text)
{
    g_autofree char *printable = text_printable(text);
    for (const char *at = printable; *at; at++) {
        if (strchr("<>&", *at))
            fprintf(out, "&#%d;", *at);
        else
            fprintf(out, "%s%c", strchr("\\`*_[]|~#!$@", *at) ? "\\" : "", *at);
    }
}

void print_markup(FILE *out, const char *text)
{
    g_autofree char *printable = text_printable(text);
    g_autofree char *escaped = g_markup_escape_text(printable, -1);
    fputs(escaped, out);
}
