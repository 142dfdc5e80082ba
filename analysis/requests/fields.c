#include "analysis/requests/fields.h"

#include <string.h>

/* Returns what follows the closing quote. A doubled quote is left as it is. */
static char *close_quotes(char *opening)
{
    char *at = opening + 1;
    while ((at = strchrnul(at, '"'))[0] && at[1] == '"')
        at += 2;
    if (*at)
        *at++ = '\0';
    return at;
}

void split_delimited(char *line, char delimiter, struct fields *fields)
{
    fields->count = 0;
    for (bool more = true; more && fields->count < MAX_FIELDS; line++) {
        char *field = line + strspn(line, " ");
        line = strchrnul(*field == '"' ? close_quotes(field++) : field, delimiter);
        more = *line;
        *line = '\0';
        fields->at[fields->count++] = g_strstrip(field);
    }
}

void split_words(char *line, struct fields *fields, struct fields *keys)
{
    fields->count = keys->count = 0;
    while (*(line += strspn(line, " \t")) && fields->count < MAX_FIELDS) {
        char *equals = line + strspn(line, G_CSET_a_2_z G_CSET_A_2_Z "_"), *key = NULL;
        if (*equals == '=') {
            *equals = '\0';
            key = line;
            line = equals + 1;
        }
        const char *closing = *line == '"' ? "\"" : *line == '[' ? "]" : " \t";
        line += *line == '"' || *line == '[';
        keys->at[keys->count++] = key;
        fields->at[fields->count++] = line;
        line += strcspn(line, closing);
        if (*line)
            *line++ = '\0';
    }
}

bool ends_in_quotes(const char *line, char delimiter, bool begins_in_quotes)
{
    bool inside = begins_in_quotes;
    for (const char *at = line; (at = strchr(at, '"')); at++)
        if (inside || at == line || at[-1] == delimiter || at[-1] == '"')
            inside = !inside;
    return inside;
}
