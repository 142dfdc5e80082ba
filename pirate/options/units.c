#include "pirate/options/units.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

struct unit {
    const char *name; /* a pattern, for any case */
    double factor;
};

/* Far below where doubles stop counting by one. */
static const double LARGEST = 1e18;

/* Plain decimals only; *unit is what follows, trimmed and to be freed. NAN for no number. */
static double split_number(const char *text, char **unit)
{
    text += strspn(text, " \t=");
    g_autofree char *digits = g_strndup(text, strspn(text, G_CSET_DIGITS "."));
    char *end;
    double value = g_ascii_strtod(digits, &end);
    *unit = g_strstrip(g_strdup(text + strlen(digits)));
    return end == digits || *end ? NAN : value;
}

static double in_units(const char *text, const struct unit *units)
{
    g_autofree char *unit = NULL;
    double value = split_number(text, &unit);
    for (; units->name; units++) {
        g_autofree char *whole = g_strdup_printf("^(%s)\\z", units->name);
        if (g_regex_match_simple(whole, unit, G_REGEX_CASELESS | G_REGEX_RAW, 0) &&
            value * units->factor <= LARGEST)
            return value * units->factor;
    }
    return NAN;
}

static bool refuse(const char *option, const char *text, const char *wanted, GError **error)
{
    return fail(error, "%s: `%s` is not %s%s", option, text, wanted,
                strchr(text, ',') ? "; a decimal takes a point, and thousands take nothing" : "");
}

bool parse_size(const char *option, const char *text, uint64_t *bytes, GError **error)
{
    static const struct unit units[] = {{"(b|bytes?)?", 1}, {"ki?b?", 0x1p10}, {"mi?b?", 0x1p20},
                                        {"gi?b?", 0x1p30},  {"ti?b?", 0x1p40}, {NULL, 0}};
    double value = in_units(text, units);
    if (isnan(value))
        return refuse(option, text, "a size, such as 4M, 1.5MiB or 512K", error);
    *bytes = (uint64_t)ceil(value);
    return true;
}

bool parse_duration(const char *option, const char *text, double bare_ns, uint64_t *ns,
                    GError **error)
{
    struct unit units[] = {{"", bare_ns},
                           {"ns(ecs?)?", 1},
                           {"(u|µ|μ)s(ecs?)?", 1e3},
                           {"ms(ecs?)?", 1e6},
                           {"s(ec(ond)?s?)?", 1e9},
                           {"m(in(ute)?s?)?", 60e9},
                           {"h(rs?|ours?)?", 36e11},
                           {NULL, 0}};
    /* In 1m30s, each part has its unit. The e of 1e3 is none. */
    g_autoptr(GRegex) joint =
        g_regex_new("([a-df-z]) *([0-9])", G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    g_autofree char *spaced = g_regex_replace(joint, text, -1, 0, "\\1\n\\2", 0, NULL);
    g_auto(GStrv) parts = g_strsplit(spaced, "\n", -1);
    double value = *parts ? 0 : NAN;
    for (char **part = parts; *part; part++) {
        value += in_units(*part, units);
        units[0].factor = NAN;
    }
    value = value <= LARGEST ? value : NAN;
    if (isnan(value))
        return refuse(option, text, "a time, such as 30s, 20ms or 2min", error);
    *ns = llround(value);
    return true;
}

bool parse_count(const char *option, const char *text, uint64_t least, uint64_t most,
                 uint64_t *count, GError **error)
{
    g_autofree char *digits = g_strstrip(g_strdup(text + (*text == '=')));
    g_autofree char *wanted =
        g_strdup_printf("a whole number from %" PRIu64 " to %" PRIu64, least, most);
    guint64 value;
    if (!g_ascii_string_to_unsigned(digits, 10, least, most, &value, NULL))
        return refuse(option, text, wanted, error);
    *count = value;
    return true;
}

bool parse_real(const char *option, const char *text, const char *suffix, double least, double most,
                double *value, GError **error)
{
    g_autofree char *wanted = g_strdup_printf("a number from %g to %g", least, most);
    *value = in_units(text, (struct unit[]){{"", 1}, {suffix, 1}, {NULL, 0}});
    return (*value >= least && *value <= most) || refuse(option, text, wanted, error);
}

bool parse_percentage(const char *option, const char *text, double *share, GError **error)
{
    *share = strcmp(text, "0") == 0 ? 0 : in_units(text, (struct unit[]){{"%", 0.01}, {NULL, 0}});
    return !isnan(*share) || refuse(option, text, "a percentage with its sign, such as 5%", error);
}

static bool parse_range(const char *option, const char *text, uint64_t most, uint64_t range[2],
                        GError **error)
{
    g_auto(GStrv) ends = g_strsplit(text, "-", 2);
    bool single = g_strv_length(ends) < 2 || !*ends[0];
    if (!parse_count(option, single ? text : ends[0], 0, most, &range[0], error) ||
        !parse_count(option, single ? text : ends[1], 0, most, &range[1], error))
        return false;
    return range[0] <= range[1] ||
           fail(error, "%s: the range `%s` runs backwards; write %" PRIu64 "-%" PRIu64, option,
                text, range[1], range[0]);
}

/* The items of a list, without the empty ones that a stray comma leaves. NULL for none. */
static GStrv split_list(const char *option, const char *text, GError **error)
{
    GStrv items = g_strsplit(text, ",", -1);
    size_t kept = 0;
    for (char **item = items; *item; item++) {
        if (*g_strstrip(*item))
            items[kept++] = *item;
        else
            g_free(*item);
    }
    items[kept] = NULL;
    if (kept)
        return items;
    g_strfreev(items);
    fail(error, "%s: the list is empty; give it one value at least", option);
    return NULL;
}

bool parse_cpus(const char *option, const char *text, cpu_set_t *cpus, GError **error)
{
    g_auto(GStrv) items = split_list(option, text, error);
    for (char **item = items; items && *item; item++) {
        uint64_t range[2] = {0};
        if (!parse_range(option, *item, CPU_SETSIZE - 1, range, error))
            return false;
        for (uint64_t cpu = range[0]; cpu <= range[1]; cpu++)
            CPU_SET(cpu, cpus);
    }
    return items != NULL;
}

static bool append_size(struct size_request *request, uint64_t value, GError **error)
{
    if (request->count == MAX_SIZES)
        return fail(error, "more than %d sizes, which is the limit; ask for fewer", MAX_SIZES);
    request->values[request->count++] = value;
    return true;
}

bool parse_ways(const char *text, struct size_request *request, GError **error)
{
    g_auto(GStrv) items = split_list("-w", text, error);
    for (char **item = items; items && *item; item++) {
        uint64_t range[2] = {0};
        if (!parse_range("-w", *item, UINT32_MAX, range, error))
            return false;
        if (!items[1] && !strchr(text, '-'))
            range[0] = 0;
        /* No cache has so many; the planner says how many this one has. */
        if (range[1] - range[0] >= MAX_SIZES)
            range[0] = range[1];
        for (uint64_t ways = range[0]; ways <= range[1]; ways++)
            if (!append_size(request, ways, error))
                return false;
    }
    return items != NULL;
}

bool parse_sizes(const char *text, struct size_request *request, GError **error)
{
    g_auto(GStrv) items = split_list("--sizes", text, error);
    for (char **item = items; items && *item; item++) {
        uint64_t bytes = 0;
        if (!parse_size("--sizes", *item, &bytes, error) || !append_size(request, bytes, error))
            return false;
    }
    return items != NULL;
}

bool parse_choice(const char *option, const char *text, const char *const *names, int *index,
                  GError **error)
{
    for (*index = 0; names[*index]; ++*index)
        if (g_ascii_strcasecmp(text, names[*index]) == 0)
            return true;
    g_autofree char *choices = g_strjoinv(", ", (char **)names);
    return fail(error, "%s: `%s` is unknown; use one of %s", option, text, choices);
}

bool parse_choices(const char *option, const char *text, const char *const *names, unsigned *bits,
                   GError **error)
{
    g_auto(GStrv) items = split_list(option, text, error);
    for (char **item = items; items && *item; item++) {
        int index;
        if (!parse_choice(option, g_strdelimit(*item, "_ ", '-'), names, &index, error))
            return false;
        *bits |= 1U << index;
    }
    return items != NULL;
}
