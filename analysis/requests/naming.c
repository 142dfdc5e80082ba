#include "analysis/requests/naming.h"

#include "analysis/requests/times.h"
#include "base/error.h"

#include <string.h>

/* "Response Time (ms)" and "responseTimeMs" both give " response time ms ". */
static char *spell_out(const char *name)
{
    GString *words = g_string_new(" ");
    for (const char *at = name; *at; at++) {
        bool letter = g_ascii_isalnum(*at) || *at & 0x80;
        bool breaks = !letter || (at > name && g_ascii_islower(at[-1]) && g_ascii_isupper(*at));
        if (breaks && words->str[words->len - 1] != ' ')
            g_string_append_c(words, ' ');
        if (letter)
            g_string_append_c(words, g_ascii_tolower(*at));
    }
    if (words->str[words->len - 1] != ' ')
        g_string_append_c(words, ' ');
    return g_string_free(words, false);
}

static bool has_any(const char *words, const char *const *wanted)
{
    for (; *wanted; wanted++)
        if (strstr(words, *wanted))
            return true;
    return false;
}

static const char *const DURATIONS[] = {" duration ",      " latency ",      " elapsed ", " took ",
                                        " response time ", " request time ", " rt ",      NULL};
static const char *const STARTS[] = {" start", " begin ", " began ", " sent ", NULL};
static const char *const ENDS[] = {" end ", " ended ", " finish", " complet", NULL};
static const char *const TIMES[] = {" time ", " timestamp ", " ts ", " datetime ", NULL};
static const char *const OF_NGINX[] = {" request time ", " rt ", NULL};

static int named(const GPtrArray *words, const char *name)
{
    g_autofree char *wanted = spell_out(name);
    unsigned index;
    return g_ptr_array_find_with_equal_func((GPtrArray *)words, wanted, g_str_equal, &index)
               ? (int)index
               : -1;
}

static int fit_as_duration(const char *words)
{
    return has_any(words, DURATIONS) && !strstr(words, " upstream ");
}

static int fit_as_time(const char *words)
{
    if (has_any(words, DURATIONS) || strstr(words, " upstream "))
        return 0;
    return has_any(words, STARTS)         ? 4
           : has_any(words, ENDS)         ? 3
           : strcmp(words, " msec ") == 0 ? 2
                                          : has_any(words, TIMES);
}

/* -1 for none, and -2 where several fit alike. */
static int best_fit(const GPtrArray *words, int (*fit)(const char *words))
{
    int best = -1, most = 0;
    for (unsigned i = 0; i < words->len; i++) {
        int fits = fit(words->pdata[i]);
        best = fits > most ? (int)i : fits == most && fits > 0 ? -2 : best;
        most = MAX(most, fits);
    }
    return best;
}

static int as_given(const GPtrArray *words, const char *name)
{
    guint64 place;
    return g_ascii_string_to_unsigned(name, 10, 1, MAX(words->len, 1), &place, NULL)
               ? (int)place - 1
               : named(words, name);
}

static double unit_in(const char *words)
{
    g_autofree char *trimmed = g_strchomp(g_strdup(words));
    const char *space = strrchr(trimmed, ' ');
    return space ? time_unit_ns(space + 1) : 0;
}

/* The tools that write these say in their manuals what their fields mean. */
static bool choose_as_known(const GPtrArray *words, struct chosen_fields *chosen)
{
    static const struct {
        const char *time, *duration, *mark;
        enum stamp stamp;
    } known[] = {{"timeStamp", "elapsed", "label", STAMP_START}, /* JMeter */
                 {"timestamp", "elapsed", "label", STAMP_START}, /* the same, in another case */
                 {"timestamp", "metric_value", "metric_name", STAMP_END}, /* k6 */
                 {"data.time", "data.value", "metric", STAMP_END}};
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        int mark = named(words, known[i].mark);
        *chosen = (struct chosen_fields){named(words, known[i].time),
                                         named(words, known[i].duration),
                                         g_str_has_prefix(known[i].mark, "metric") ? mark : -1,
                                         1e6,
                                         known[i].stamp,
                                         named(words, "success"),
                                         named(words, "error_code")};
        if (chosen->time >= 0 && chosen->duration >= 0 && mark >= 0)
            return true;
    }
    return false;
}

bool choose_fields(const struct fields *names, const struct log_options *options,
                   struct chosen_fields *chosen, GError **error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < names->count; i++)
        g_ptr_array_add(words, spell_out(names->at[i]));
    if (!options->fields && choose_as_known(words, chosen))
        return true;
    g_auto(GStrv) given = options->fields ? g_strsplit(options->fields, ",", 2) : NULL;
    *chosen = given ? (struct chosen_fields){as_given(words, g_strstrip(given[0])),
                                             as_given(words, g_strstrip(given[1])), -1}
                    : (struct chosen_fields){best_fit(words, fit_as_time),
                                             best_fit(words, fit_as_duration), -1};
    if (chosen->time == -1 || chosen->duration == -1 || (given && chosen->time == chosen->duration))
        return false;
    if (chosen->time < 0 || chosen->duration < 0)
        return fail(error,
                    "several fields could be the %s; give --request-fields=TIME,DURATION, by "
                    "name or by place from 1",
                    chosen->time < 0 ? "time" : "duration");
    const char *time = words->pdata[chosen->time], *duration = words->pdata[chosen->duration];
    bool of_nginx = has_any(duration, OF_NGINX) &&
                    has_any(time, (const char *[]){" msec ", " time local ", " iso8601 ", NULL});
    chosen->unit_ns = unit_in(duration) > 0 ? unit_in(duration) : of_nginx ? 1e9 : 0;
    chosen->stamp = has_any(time, STARTS)             ? STAMP_START
                    : has_any(time, ENDS) || of_nginx ? STAMP_END
                                                      : STAMP_UNSAID;
    return true;
}
