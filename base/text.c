#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

char *text_valid(const char *text)
{
    return g_utf8_make_valid(text ? text : "", -1);
}

static bool is_printable(gunichar character)
{
    return g_unichar_isprint(character) && character != 0x2028 && character != 0x2029;
}

char *text_printable(const char *text)
{
    g_autofree char *valid = text_valid(text);
    GString *shown = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (is_printable(character))
            g_string_append_unichar(shown, character);
        else if (character == '\n')
            g_string_append(shown, "\\n");
        else if (character < 0x80)
            g_string_append_printf(shown, "\\x%02x", character);
        else
            g_string_append_printf(shown, "\\u%04x", character);
    }
    return g_string_free(shown, false);
}

char *text_shortened(const char *text, size_t characters)
{
    char *whole = text_printable(text);
    size_t length = g_utf8_strlen(whole, -1);
    if (length <= characters || characters < 2)
        return whole;
    size_t tail = (characters - 1) / 3, head = characters - 1 - tail;
    char *shortened =
        g_strdup_printf("%.*s…%s", (int)(g_utf8_offset_to_pointer(whole, (glong)head) - whole),
                        whole, g_utf8_offset_to_pointer(whole, (glong)(length - tail)));
    g_free(whole);
    return shortened;
}

void text_append_shell_word(GString *line, const char *word)
{
    if (line->len)
        g_string_append_c(line, ' ');
    if (*word && !word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_@%+=:,./-")]) {
        g_string_append(line, word);
        return;
    }
    g_autofree char *printable = text_printable(word);
    if (strcmp(printable, word) == 0) {
        g_autofree char *quoted = g_shell_quote(word);
        g_string_append(line, quoted);
        return;
    }
    g_string_append(line, "$'");
    for (const char *at = word; *at; at++) {
        if (g_ascii_isprint(*at) && *at != '\'' && *at != '\\')
            g_string_append_c(line, *at);
        else
            g_string_append_printf(line, "\\%03o", (unsigned char)*at);
    }
    g_string_append_c(line, '\'');
}

char *text_command(char *const *words)
{
    GString *line = g_string_new(NULL);
    for (; *words; words++)
        text_append_shell_word(line, *words);
    return g_string_free(line, false);
}

char *text_sentence(const char *clause)
{
    char *sentence =
        g_strconcat(clause, *clause && !g_str_has_suffix(clause, ".") ? "." : "", NULL);
    sentence[0] = g_ascii_toupper(sentence[0]);
    return sentence;
}

char *text_moment(uint64_t wall_clock_ns)
{
    g_autoptr(GDateTime) moment =
        g_date_time_new_from_unix_utc((int64_t)(wall_clock_ns / 1000000000));
    return wall_clock_ns ? g_date_time_format_iso8601(moment) : NULL;
}

static struct short_text scaled(double value, double step, const char *const *units)
{
    struct short_text result = {"-"};
    if (!isfinite(value))
        return result;
    for (; fabs(value) >= step - 0.5 && units[1]; units++)
        value /= step;
    if (fabs(value) >= 999.5 && fabs(value) < 1e6)
        snprintf(result.text, sizeof result.text, "%.0f%s", value, *units);
    else
        snprintf(result.text, sizeof result.text, "%.3g%s", value, *units);
    return result;
}

struct short_text text_bytes(double bytes)
{
    static const char *const units[] = {" B", " KiB", " MiB", " GiB", " TiB", NULL};
    return bytes == 0 ? (struct short_text){"0"} : scaled(bytes, 1024, units);
}

struct short_text text_duration(double ns)
{
    static const char *const units[] = {" ns", " µs", " ms", " s", NULL};
    return scaled(ns, 1000, units);
}

struct short_text text_share(double share)
{
    struct short_text text = {"-"};
    int decimals = share > 0 && share < 0.01 ? (int)ceil(-log10(100 * share)) : 0;
    if (!isnan(share))
        g_snprintf(text.text, sizeof text.text, "%.*f%%", MIN(decimals, 9), 100 * share);
    return text;
}

struct short_text text_number(double value)
{
    static const char *const units[] = {"", "k", "M", "G", "T", NULL};
    return scaled(value, 1000, units);
}

struct short_text text_span(double ns)
{
    const double MOST_SECONDS = 150;
    struct short_text result;
    double seconds = ceil(ns / 1e9);
    g_snprintf(result.text, sizeof result.text, seconds > MOST_SECONDS ? "%.0f min" : "%.0f s",
               seconds > MOST_SECONDS ? seconds / 60 : seconds);
    return result;
}
