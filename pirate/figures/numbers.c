#include "pirate/figures/numbers.h"

#include <math.h>
#include <string.h>

struct unit {
    const char *name;
    double factor;
};

/* Longer names first. A bare m is a minute only in the likes of 1m30s. */
static const struct unit TIMES[] = {
    {"nanosecond", 1}, {"microsecond", 1e3}, {"millisecond", 1e6}, {"second", 1e9},
    {"minute", 60e9},  {"hour", 36e11},      {"nsec", 1},          {"usec", 1e3},
    {"msec", 1e6},     {"sec", 1e9},         {"min", 60e9},        {"ps", 1e-3},
    {"ns", 1},         {"us", 1e3},          {"µs", 1e3},          {"μs", 1e3},
    {"ms", 1e6},       {"s", 1e9},           {"h", 36e11},         {NULL, 0}};
static const struct unit MULTIPLIERS[] = {
    {"Ki", 0x1p10},   {"Mi", 0x1p20},   {"Gi", 0x1p30}, {"Ti", 0x1p40}, {"k", 1e3},
    {"K", 1e3},       {"M", 1e6},       {"G", 1e9},     {"T", 1e12},    {"thousand", 1e3},
    {"million", 1e6}, {"billion", 1e9}, {NULL, 0}};

static bool is_separator(const char *at)
{
    return *at && strchr(",._'", *at) && g_ascii_isdigit(at[1]);
}

static const char *skip_blanks(const char *at)
{
    return at + strspn(at, " \t");
}

static bool read_digits(const char *text, double *value, const char **end, GError **error)
{
    const char *at = text;
    while (g_ascii_isdigit(*at) || is_separator(at))
        at++;
    *end = at;
    g_autofree char *token = g_strndup(text, at - text);
    if (!g_regex_match_simple("^(\\d*|[1-9]\\d{0,2}([,_']\\d{3})+)(\\.\\d+)?$", token, 0, 0) ||
        !*token)
        return fail(error,
                    "`%s` is ambiguous, as a decimal needs a point and thousands need groups of "
                    "three; run the command with LC_ALL=C",
                    token);
    g_autoptr(GString) plain = g_string_new(NULL);
    for (const char *digit = token; *digit; digit++)
        if (g_ascii_isdigit(*digit) || *digit == '.')
            g_string_append_c(plain, *digit);
    if ((*at == 'e' || *at == 'E') && g_ascii_isdigit(at[1 + (at[1] == '+' || at[1] == '-')])) {
        *end = at + 2 + strspn(at + 2, G_CSET_DIGITS);
        g_string_append_len(plain, at, *end - at);
    }
    *value = g_ascii_strtod(plain->str, NULL);
    return true;
}

/* A unit of time as a whole word, perhaps in the plural; 0 for none. */
static double read_time_unit(const char *text, const char **end)
{
    for (const struct unit *unit = TIMES; unit->name; unit++) {
        size_t length = strlen(unit->name);
        if (!g_str_has_prefix(text, unit->name))
            continue;
        length += length > 2 && text[length] == 's';
        if (g_ascii_isalpha(text[length]))
            continue;
        *end = text + length;
        return unit->factor;
    }
    return 0;
}

/* The k of 12k and 12 kops, but not the M of 12 Messages. */
static double read_multiplier(const char *text, const char **end)
{
    for (const struct unit *unit = MULTIPLIERS; unit->name; unit++) {
        const char *rest = g_str_has_prefix(text, unit->name) ? text + strlen(unit->name) : NULL;
        if (rest &&
            (!g_ascii_isalpha(*rest) ||
             g_regex_match_simple(
                 "^([a-z]{1,5}/|(b|bits?|bytes?|[a-z]ps|hz|(fl|i)?ops?|req|elem|items)(?![a-z]))",
                 rest, G_REGEX_CASELESS, 0))) {
            *end = rest;
            return unit->factor;
        }
    }
    return 1;
}

/* The rest of 1m30.5s or 1:02:03.5, whose first part has been read. */
static bool read_long_time(struct printed_number *number, GError **error)
{
    const double SIXTY = 60;
    const char *at = number->digits_end;
    bool colons = *at == ':';
    double part = 0, unit_ns = *at == 'h' ? 36e11 : 60e9, ns = number->value * unit_ns;
    for (; *at && strchr(colons ? ":" : "hm", *at) && g_ascii_isdigit(at[1]);) {
        if (!read_digits(at + 1, &part, &at, error))
            return false;
        unit_ns = colons || *at != 'm' ? 1e9 : 60e9;
        ns = (colons && at[0] == ':' ? (ns + part * unit_ns) * SIXTY : ns + part * unit_ns);
    }
    *number = (struct printed_number){ns, true, at, at + (*at == 's' || *at == 'm')};
    return true;
}

bool read_printed_number(const char *text, struct printed_number *number, GError **error)
{
    *number = (struct printed_number){0};
    bool read = read_digits(text, &number->value, &number->digits_end, error);
    const char *after = number->end = number->digits_end, *word = skip_blanks(after);
    if (!read)
        return false;
    if (*after && strchr("hm:", *after) && g_ascii_isdigit(after[1]))
        return read_long_time(number, error);
    if (*word == 'm' && !g_ascii_isalpha(word[1]))
        return fail(error,
                    "the `m` after %.*s is ambiguous, as it may mean milli, million or minutes; "
                    "have the command print a plain number",
                    (int)(after - text), text);
    if (g_regex_match_simple("min\\w* *\\d[\\d.]* *s", word, G_REGEX_ANCHORED, 0))
        return fail(error,
                    "the time that begins %.*s min is ambiguous, as it has two parts; have the "
                    "command print seconds",
                    (int)(after - text), text);
    bool minimum = g_regex_match_simple("min[ :=]*\\d", word, G_REGEX_ANCHORED, 0);
    double unit_ns = minimum ? 0 : read_time_unit(word, &number->end);
    number->is_time = unit_ns > 0;
    number->value *= number->is_time ? unit_ns : read_multiplier(word, &number->end);
    /* A rate that is for another time than a second, as in ops/ms. */
    const char *per = skip_blanks(number->end), *ignored;
    while (g_ascii_isalpha(*per))
        per++;
    double per_ns = !number->is_time && *per == '/' ? read_time_unit(per + 1, &ignored) : 0;
    number->value *= per_ns > 0 ? 1e9 / per_ns : 1;
    return true;
}

/* `(\d+) ops` would take only the 567 of 1,234,567, so a number is read from its true start. */
static const char *start_of_number(const char *output, const char *digit)
{
    while (digit > output &&
           (g_ascii_isdigit(digit[-1]) ||
            (digit - 1 > output && is_separator(digit - 1) && g_ascii_isdigit(digit[-2]))))
        digit--;
    const char *exponent = digit > output && strchr("+-", digit[-1]) ? digit - 1 : digit;
    if (exponent - 1 > output && g_ascii_tolower(exponent[-1]) == 'e' &&
        g_ascii_isdigit(exponent[-2]))
        for (digit = exponent - 1;
             digit > output && (g_ascii_isdigit(digit[-1]) || digit[-1] == '.');)
            digit--;
    return digit - (digit > output && digit[-1] == '.');
}

struct place {
    int match_start, start, end, match_end;
};

static bool read_figure(const char *output, struct place at, struct printed_number *number,
                        GError **error)
{
    const char *first = output + at.start + strcspn(output + at.start, G_CSET_DIGITS);
    if (first >= output + at.end)
        return fail(error, "the pattern's group matched `%.*s`, which holds no number",
                    at.end - at.start, output + at.start);
    /* What the pattern itself matched around its group is no part of the number, as in a CSV line.
     */
    bool bounded = at.end < at.match_end && is_separator(output + at.end);
    g_autofree char *text =
        g_strndup(output, bounded ? (size_t)at.end : MIN(strlen(output), (size_t)at.end + 64));
    const char *floor =
        text + (at.match_start < at.start && strchr(",;", text[at.start - 1]) ? at.start : 0);
    const char *start = start_of_number(floor, text + (first - output));
    if (!read_printed_number(start, number, error))
        return false;
    if (at.match_start == at.start && start - text > 1 && start[-1] == ' ' &&
        g_ascii_isdigit(start[-2]) && strspn(start, G_CSET_DIGITS) == 3)
        return fail(error,
                    "`%.3s` is ambiguous, as it may be the last group of a longer number; run the "
                    "command with LC_ALL=C, or match what comes before it too",
                    start);
    if (number->end < text + at.end &&
        strcspn(number->end, G_CSET_DIGITS) < (size_t)(text + at.end - number->end))
        return fail(error,
                    "`%.*s` is ambiguous, as it holds more than one number; put the pattern's "
                    "group around one",
                    at.end - at.start, output + at.start);
    bool negative =
        start > text && start[-1] == '-' && (start - 1 == text || g_ascii_isspace(start[-2]));
    number->digits_end = number->end = NULL;
    return (number->value > 0 && isfinite(number->value) && !negative) ||
           fail(error,
                "the figure `%.*s` is not above zero, so it gives no ratio; have the command print "
                "more digits, or do more work",
                at.end - at.start, output + at.start);
}

bool find_figure(const GRegex *pattern, const char *output, bool *matched,
                 struct printed_number *number, GError **error)
{
    g_autoptr(GMatchInfo) match = NULL;
    int group = g_regex_get_capture_count(pattern) > 0;
    struct place last = {0}, at;
    *matched = false;
    for (g_regex_match(pattern, output, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL))
        if (g_match_info_fetch_pos(match, 0, &at.match_start, &at.match_end) &&
            g_match_info_fetch_pos(match, group, &at.start, &at.end) && at.end > at.start) {
            last = at;
            *matched = true;
        }
    return *matched ? read_figure(output, last, number, error)
                    : fail(error, "nothing matches the pattern");
}
