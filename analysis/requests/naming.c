#include "analysis/requests/naming.h"

#include "analysis/requests/text/looks.h"
#include "analysis/requests/times.h"
#include "base/error.h"

#include <string.h>

/* "Response Time (ms)" or "responseTimeMs" both give " response time ms ". */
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
static const char *const OF_OTHER_THINGS[] = {" upstream ", " bytes ", " size ", " headers ", NULL};
static const char *const OF_NGINX[] = {" request time ", " rt ", NULL};

/* A name of "" is that of no field. */
static int named(const GPtrArray *words, const char *name)
{
    g_autofree char *wanted = spell_out(name);
    unsigned index;
    return wanted[1] &&
                   g_ptr_array_find_with_equal_func((GPtrArray *)words, wanted, g_str_equal, &index)
               ? (int)index
               : -1;
}

static int fit_as_duration(const char *words, G_GNUC_UNUSED const char *value)
{
    return has_any(words, DURATIONS) && !has_any(words, OF_OTHER_THINGS);
}

/* Of two times that say no more, the finer one. */
static int fit_as_time(const char *words, const char *value)
{
    enum look look = look_of(value);
    if (!words[1] || has_any(words, DURATIONS) || has_any(words, OF_OTHER_THINGS) ||
        (*value && look == LOOK_ANY))
        return 0;
    return has_any(words, STARTS)                              ? 6
           : has_any(words, ENDS)                              ? 5
           : strcmp(words, " msec ") == 0 || look == LOOK_MSEC ? 4
           : has_any(words, TIMES)                             ? 2 + (look == LOOK_EPOCH)
                                                               : is_look_of_time(look);
}

/* Returns how many fit best, and lists their places from 1. */
static unsigned best_fit(const GPtrArray *words, const struct fields *first,
                         int (*fit)(const char *words, const char *value), int *best,
                         GString *places)
{
    unsigned count = 0;
    int most = 1;
    for (unsigned i = 0; i < words->len; i++) {
        int fits = fit(words->pdata[i], first->values[i]);
        if (fits < most)
            continue;
        count = fits > most ? 1 : count + 1;
        g_string_truncate(places, count == 1 ? 0 : places->len);
        g_string_append_printf(places, "%s%u", count == 1 ? "" : " or ", i + 1);
        *best = (int)i;
        most = fits;
    }
    return count;
}

static int as_given(const GPtrArray *words, char *name)
{
    guint64 place;
    return words->len &&
                   g_ascii_string_to_unsigned(g_strstrip(name), 10, 1, words->len, &place, NULL)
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
        const char *time, *duration, *marks[3];
        double unit_ns;
        enum stamp stamp;
        enum tool tool;
    } known[] = {
        {"timeStamp", "elapsed", {"label"}, 1e6, STAMP_START, TOOL_JMETER},
        {"timestamp", "elapsed", {"label"}, 1e6, STAMP_START, TOOL_JMETER}, /* in another case */
        {"timestamp", "metric_value", {"metric_name"}, 1e6, STAMP_END, TOOL_K6},
        {"data.time", "data.value", {"metric"}, 1e6, STAMP_END, TOOL_K6},
        {"offset", "response-time", {"DNS+dialup"}, 1e9, STAMP_START, TOOL_HEY},
        {"request_date", "timers", {"timers"}, 1e6, STAMP_START, TOOL_HAPROXY},
        {"timestamp", "latency", {"seq", "code", "error"}, 1, STAMP_START}, /* vegeta */
        {"StartUTC", "Duration", {"StartLocal"}, 1, STAMP_START},           /* Traefik */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        struct chosen_fields found = {known[i].tool,
                                      named(words, known[i].time),
                                      named(words, known[i].duration),
                                      -1,
                                      known[i].unit_ns,
                                      known[i].stamp};
        bool fits = found.time >= 0 && found.duration >= 0;
        for (size_t mark = 0; mark < G_N_ELEMENTS(known[i].marks) && known[i].marks[mark]; mark++)
            fits &= named(words, known[i].marks[mark]) >= 0;
        if (fits) {
            *chosen = found;
            return true;
        }
    }
    return false;
}

static bool choose_as_given(const GPtrArray *words, const char *fields,
                            struct chosen_fields *chosen, GError **error)
{
    g_auto(GStrv) given = g_strsplit(fields, ",", 3);
    int time = as_given(words, given[0]);
    chosen->stamp = time == chosen->time ? chosen->stamp : STAMP_UNSAID;
    chosen->time = time;
    chosen->duration = as_given(words, given[1]);
    chosen->outcome = given[2] ? as_given(words, given[2]) : -1;
    if (chosen->time < 0 || chosen->duration < 0 || chosen->time == chosen->duration)
        return false;
    return !given[2] || chosen->outcome >= 0 ||
           fail(error, "there is no field `%s`; correct --request-fields", given[2]);
}

static bool choose_as_named(const GPtrArray *words, const struct fields *first,
                            struct chosen_fields *chosen, GError **error)
{
    g_autoptr(GString) time_places = g_string_new(NULL), duration_places = g_string_new(NULL);
    unsigned times = best_fit(words, first, fit_as_time, &chosen->time, time_places),
             durations =
                 best_fit(words, first, fit_as_duration, &chosen->duration, duration_places);
    return times > 0 && durations > 0 &&
           ((times == 1 && durations == 1) ||
            fail(error,
                 "the time is in field %s, and the duration in field %s; choose with "
                 "--request-fields=TIME,DURATION, by name or by place from 1",
                 time_places->str, duration_places->str));
}

static bool is_of_nginx(const char *time, const char *moment, const char *duration)
{
    return (has_any(duration, OF_NGINX) || strstr(duration, " upstream response time ")) &&
           (has_any(time, (const char *[]){" msec ", " time local ", " iso8601 ", NULL}) ||
            has_look(moment, LOOK_MSEC));
}

bool choose_fields(const struct fields *first, const struct log_options *options,
                   struct chosen_fields *chosen, GError **error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < first->count; i++)
        g_ptr_array_add(words, spell_out(first->names[i]));
    *chosen = (struct chosen_fields){.outcome = -1};
    bool known = choose_as_known(words, chosen);
    if (options->fields ? !choose_as_given(words, options->fields, chosen, error)
                        : !known && !choose_as_named(words, first, chosen, error))
        return false;
    const char *time = words->pdata[chosen->time], *duration = words->pdata[chosen->duration];
    if (!known && unit_in(duration) == 0 &&
        is_of_nginx(time, first->values[chosen->time], duration)) {
        chosen->tool = TOOL_NGINX;
        chosen->unit_ns = 1e9;
        chosen->stamp = STAMP_END;
    }
    chosen->unit_ns = options->unit_ns > 0    ? options->unit_ns
                      : unit_in(duration) > 0 ? unit_in(duration)
                                              : chosen->unit_ns;
    chosen->stamp = options->stamp          ? options->stamp
                    : has_any(time, STARTS) ? STAMP_START
                    : has_any(time, ENDS)   ? STAMP_END
                                            : chosen->stamp;
    return true;
}

unsigned role_of(const struct chosen_fields *chosen, const char *name, int index)
{
    static const struct {
        const char *words;
        enum tool tool;
        enum role role;
    } own[] = {{" metric ", TOOL_K6, ROLE_METRIC},
               {" metric name ", TOOL_K6, ROLE_METRIC},
               {" label ", TOOL_JMETER, ROLE_LABEL},
               {" thread name ", TOOL_JMETER, ROLE_THREAD},
               {" response message ", TOOL_JMETER, ROLE_MESSAGE}};
    g_autofree char *words = spell_out(name);
    if (index == chosen->time || index == chosen->duration)
        return index == chosen->time ? ROLE_TIME : ROLE_DURATION;
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
        if (own[i].tool == chosen->tool && strcmp(words, own[i].words) == 0)
            return own[i].role;
    enum sign sign = sign_of(words);
    if (chosen->outcome < 0)
        return sign;
    return index != chosen->outcome ? SIGN_NONE : sign == SIGN_NONE ? SIGN_STATUS : sign;
}
