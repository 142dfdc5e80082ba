#include "pirate/options/parameters.h"

#include <math.h>
#include <string.h>

GStrv parse_value_list(const char *text, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autoptr(GString) value = g_string_new(NULL);
    for (const char *at = text;; at++) {
        if (*at && *at != ',') {
            at += *at == '\\' && (at[1] == ',' || at[1] == '\\');
            g_string_append_c(value, *at);
            continue;
        }
        g_strv_builder_add(builder, value->str);
        g_string_truncate(value, 0);
        if (!*at)
            break;
    }
    g_auto(GStrv) values = g_strv_builder_end(builder);
    for (char **each = values; *each; each++)
        if (g_strv_contains((const char *const *)each + 1, *each)) {
            fail(error, "-L: `%s` is listed twice; name each value once", *each);
            return NULL;
        }
    return g_steal_pointer(&values);
}

static int decimals_of(const char *number)
{
    const char *point = strchr(number, '.');
    return point ? (int)strlen(point + 1) : 0;
}

GStrv parse_value_range(const char *least, const char *most, const char *step, size_t most_values,
                        GError **error)
{
    const char *texts[] = {least, most, step ? step : "1"};
    int decimals = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        if (!g_regex_match_simple("^-?\\d{1,12}(\\.\\d{1,3})?$", texts[i],
                                  G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0)) {
            fail(error,
                 "-P and -D take plain numbers with up to three decimals, which `%s` is not; list "
                 "other values with -L",
                 texts[i]);
            return NULL;
        }
        decimals = MAX(decimals, decimals_of(texts[i]));
    }
    /* In whole units of the last decimal, so that no rounding loses the last value. */
    double scale = pow(10, decimals), first = round(g_ascii_strtod(least, NULL) * scale),
           last = round(g_ascii_strtod(most, NULL) * scale),
           stride = round(g_ascii_strtod(texts[2], NULL) * scale);
    double count = floor((last - first) / stride) + 1;
    if (decimals > 0 && !step)
        fail(error, "-P: a range with decimals needs its step; add -D");
    else if (stride <= 0 || last < first)
        fail(error, "-P: give the least value first, and a step above 0");
    else if (count > (double)most_values)
        fail(error, "-P gives %.0f values, and %zu is the limit; take larger steps with -D", count,
             most_values);
    else {
        GStrv values = g_new0(char *, (size_t)count + 1);
        for (size_t i = 0; i < (size_t)count; i++)
            values[i] = g_strdup_printf("%.*f", decimals, (first + (double)i * stride) / scale);
        return values;
    }
    return NULL;
}

GStrv combination(const struct parameter *parameters, size_t count, size_t number)
{
    GStrv assignments = g_new0(char *, count + 1);
    for (size_t i = 0; i < count; i++) {
        size_t values = g_strv_length(parameters[i].values);
        assignments[i] =
            g_strconcat(parameters[i].name, "=", parameters[i].values[number % values], NULL);
        number /= values;
    }
    return assignments;
}

/* In one pass, so that no value is itself searched for names. */
char *fill_in(const char *text, char *const *assignments)
{
    if (!text)
        return NULL;
    GString *filled = g_string_new(NULL);
    for (; *text; text++) {
        size_t length = *text == '{' ? strcspn(text + 1, "{}=") : 0;
        const char *value = NULL;
        for (char *const *each = assignments; length && each && *each; each++)
            if (text[1 + length] == '}' && strncmp(*each, text + 1, length) == 0 &&
                (*each)[length] == '=')
                value = *each + length + 1;
        g_string_append_len(filled, value ? value : text, value ? -1 : 1);
        text += value ? length + 1 : 0;
    }
    return g_string_free(filled, false);
}
