#include "analysis/requests/text/looks.h"

#include <glib.h>

static const char *const PATTERNS[] = {
    [LOOK_MSEC] = "^\\d{10}\\.\\d{3}$",
    [LOOK_EPOCH] = "^[12]\\d{9}(\\.\\d+|(\\d{3}){1,3})$",
    [LOOK_LOCAL_DATE] = "^\\d\\d/[A-Z][a-z]{2}/\\d{4}:",
    [LOOK_ISO_DATE] = "^\\d{4}-\\d\\d-\\d\\dT[\\d:]+([.,]\\d+)?(Z|[-+][\\d:]+)?$",
    [LOOK_SECONDS] = "^\\d{1,5}\\.\\d{3}($|, | : )",
    [LOOK_WITH_UNIT] = "^\\d+(\\.\\d+)?([num]|\xc2\xb5|\xce\xbc)?s$",
    [LOOK_TIMERS] = "^(-?\\d+/){4}\\+?\\d+$",
    [LOOK_STATUS] = "^(20[0-46]|30[1-478]|40[013-589]|429|444|499|50[0-4])$",
    [LOOK_INTEGER] = "^-?\\d+$",
    [LOOK_NUMBER] = "^\\d",
    [LOOK_ANY] = "",
};

bool has_look(const char *text, enum look look)
{
    static GRegex *compiled[G_N_ELEMENTS(PATTERNS)];
    if (!compiled[look])
        compiled[look] = g_regex_new(PATTERNS[look], G_REGEX_RAW, 0, NULL);
    return g_regex_match(compiled[look], text, 0, NULL);
}

enum look look_of(const char *text)
{
    enum look look = LOOK_MSEC;
    while (look < LOOK_ANY && !has_look(text, look))
        look++;
    return look;
}
