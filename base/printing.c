#include "base/printing.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const char *const ESCAPES[] = {"", "\033[1m", "\033[33m", "\033[1;31m"};
static const char RESET[] = "\033[0m";

int display_width(const char *text)
{
    int width = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        width += g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
    }
    return width;
}

bool is_smart_terminal(FILE *stream)
{
    return isatty(fileno(stream)) && g_strcmp0(getenv("TERM"), "dumb") != 0;
}

/* The locale is never set, so its name is read. Where none is given, UTF-8 is the safer guess. */
static bool locale_is_ascii(void)
{
    const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        const char *name = getenv(variables[i]);
        if (name && *name)
            return strcmp(name, "C") == 0 || strcmp(name, "POSIX") == 0;
    }
    return false;
}

/* One character for one, so that columns stay in line. */
static char stand_in(gunichar character)
{
    enum {
        BRAILLE = 0x2800,
        BRAILLE_END = 0x2900,
        BLOCKS = 0x2580,
        SHAPES = 0x25a0,
        SHAPES_END = 0x2610
    };
    static const gunichar marks[] = U"µ±…×░";
    for (size_t i = 0; marks[i]; i++)
        if (character == marks[i])
            return "u~~x:"[i];
    return character >= BRAILLE && character < BRAILLE_END ? '.'
           : character >= SHAPES && character < SHAPES_END ? 'o'
           : character >= BLOCKS && character < SHAPES     ? '#'
                                                           : '?';
}

void print_for_locale(FILE *out, const char *text)
{
    if (!locale_is_ascii()) {
        fputs(text, out);
        return;
    }
    for (; *text; text = g_utf8_next_char(text))
        fputc(*text & 0x80 ? stand_in(g_utf8_get_char(text)) : *text, out);
}

void print_line(FILE *out, bool colour, enum tone tone, GString *line)
{
    colour = colour && tone != TONE_PLAIN;
    fputs(colour ? ESCAPES[tone] : "", out);
    print_for_locale(out, g_strchomp(line->str));
    fprintf(out, "%s\n", colour ? RESET : "");
    g_string_truncate(line, 0);
}

int terminal_width(FILE *out)
{
    struct winsize size = {0};
    ioctl(fileno(out), TIOCGWINSZ, &size);
    return size.ws_col ? MAX(size.ws_col, 40) : 80;
}

int terminal_columns(FILE *out)
{
    return MIN(terminal_width(out), 110);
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

void print_styled(FILE *out, enum style style, enum tone tone, const char *lead, const char *text)
{
    if (style != STYLE_MARKDOWN) {
        print_paragraph(out, style == STYLE_COLOUR, tone, lead, text);
        return;
    }
    const char *emphasis = !*lead && tone != TONE_PLAIN ? "**" : "";
    fprintf(out, "%s%s", *lead ? "- " : "", emphasis);
    print_markdown(out, lead);
    print_markdown(out, text);
    fprintf(out, "%s\n", emphasis);
}
