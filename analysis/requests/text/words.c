#include "analysis/requests/text/words.h"

#include <string.h>

static bool is_blank(char letter)
{
    return letter == ' ' || letter == '\t';
}

/* Its equals sign; NULL where the word has no key. */
static char *end_of_key(char *word)
{
    if (!g_ascii_isalpha(*word) && *word != '_')
        return NULL;
    while (g_ascii_isalnum(*word) || *word == '_' || *word == '.' || *word == '-')
        word++;
    return *word == '=' ? word : NULL;
}

/* NULL where the word opens no quote or bracket. [::1]:80 is a word like any other. */
static char *closing_mark(char *word)
{
    if (*word == '[') {
        char *closing = strchr(word, ']');
        return closing && (!closing[1] || is_blank(closing[1])) ? closing : NULL;
    }
    if (*word != '"')
        return NULL;
    for (word++; *word && *word != '"'; word++)
        word += *word == '\\' && word[1];
    return word;
}

/* nginx lists the servers that it tried with commas, and groups of them with colons. */
static char *end_of_list(char *word)
{
    for (char *at = word;;) {
        while (*at && !is_blank(*at))
            at++;
        bool comma = at > word && at[-1] == ',';
        char *next = *at != ' '                     ? NULL
                     : comma                        ? at + 1
                     : at[1] == ':' && at[2] == ' ' ? at + 3
                                                    : NULL;
        if (!next || *next == '"' || end_of_key(next) || closing_mark(next))
            return at - comma;
        at = next;
    }
}

void split_words(char *line, struct fields *fields, struct parts *parts)
{
    size_t bare = 0;
    fields->count = parts->starts[0] = 0;
    parts->count = 1;
    for (; fields->count < MAX_FIELDS; fields->count++) {
        while (is_blank(*line) || *line == ',')
            line++;
        if (!*line)
            break;
        char *equals = end_of_key(line), *value = equals ? equals + 1 : line;
        char *closing = closing_mark(value), *end = closing ? closing : end_of_list(value);
        fields->names[fields->count] = equals ? line : NULL;
        fields->values[fields->count] = closing ? value + 1 : value;
        if (closing && !equals)
            parts->starts[parts->count++] = bare;
        if (equals)
            *equals = '\0';
        else
            parts->bare[bare++] = fields->count;
        line = end + (*end != '\0');
        *end = '\0';
    }
    parts->starts[parts->count] = bare;
}

static size_t length_of(const struct parts *parts, size_t part)
{
    return parts->starts[part + 1] - parts->starts[part];
}

struct place place_of(const struct parts *parts, size_t field, enum look look)
{
    size_t bare = 0, part = 0;
    while (parts->bare[bare] != field)
        bare++;
    while (parts->starts[part + 1] <= bare)
        part++;
    return (struct place){part, parts->count, bare - parts->starts[part], length_of(parts, part),
                          look};
}

const char *value_at(const struct fields *fields, const struct parts *parts, struct place place)
{
    if (parts->count == place.part_count && length_of(parts, place.part) == place.part_length)
        return fields->values[parts->bare[parts->starts[place.part] + place.offset]];
    /* The line is of another shape, so count from both ends. What falls short wraps around. */
    const char *found = NULL;
    for (int way = 0; way < 4; way++) {
        size_t part = way & 2 ? place.part + parts->count - place.part_count : place.part;
        size_t length = part < parts->count ? length_of(parts, part) : 0;
        size_t offset = way & 1 ? place.offset + length - place.part_length : place.offset;
        const char *value =
            offset < length ? fields->values[parts->bare[parts->starts[part] + offset]] : NULL;
        if (!value || value == found || !has_look(value, place.look))
            continue;
        if (found)
            return NULL;
        found = value;
    }
    return found;
}
