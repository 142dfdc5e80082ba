#include "analysis/requests/text/json_lines.h"

#include <jansson.h>

enum { MOST_DEPTH = 3 };

/* A list counts only as empty or not, as one of errors does. */
static const char *text_of(const json_t *value, GStringChunk *texts)
{
    char number[32];
    if (json_is_integer(value))
        g_snprintf(number, sizeof number, "%lld", json_integer_value(value));
    else if (json_is_real(value))
        g_snprintf(number, sizeof number, "%.16g", json_real_value(value));
    return json_is_number(value)    ? g_string_chunk_insert(texts, number)
           : json_is_string(value)  ? g_string_chunk_insert(texts, json_string_value(value))
           : json_is_boolean(value) ? (json_is_true(value) ? "true" : "false")
           : json_array_size(value) || json_object_size(value) ? "..."
                                                               : "";
}

/* NOLINTNEXTLINE(misc-no-recursion): to MOST_DEPTH */
static bool add_members(json_t *object, const char *outer, int depth, GStringChunk *texts,
                        struct fields *fields)
{
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value)
    {
        g_autofree char *path = outer ? g_strconcat(outer, ".", key, NULL) : NULL;
        const char *name = path ? path : key;
        if (fields->count == MAX_FIELDS)
            return false;
        if (!json_is_object(value) || depth == MOST_DEPTH) {
            fields->names[fields->count] = g_string_chunk_insert(texts, name);
            fields->values[fields->count++] = text_of(value, texts);
        } else if (!add_members(value, name, depth + 1, texts, fields)) {
            return false;
        }
    }
    return true;
}

bool split_json(const char *line, GStringChunk *texts, struct fields *fields)
{
    json_auto_t *object = json_loads(line, JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, NULL);
    fields->count = 0;
    return json_is_object(object) && add_members(object, NULL, 1, texts, fields);
}
