#include "analysis/show/value.h"

#include "base/text.h"

#include <math.h>

static const struct value MISSING = {VALUE_MISSING, 0, 0, NULL};

struct value value_counted(bool present, uint64_t count)
{
    return present && count <= INT64_MAX
               ? (struct value){.type = VALUE_INTEGER, .integer = (int64_t)count}
               : MISSING;
}

struct value value_whole(double number)
{
    return fabs(number) < 0x1p62 ? (struct value){.type = VALUE_INTEGER, .integer = llround(number)}
                                 : MISSING;
}

struct value value_real(double number)
{
    return isfinite(number) ? (struct value){.type = VALUE_REAL, .real = number} : MISSING;
}

struct value value_flag(bool present, bool flag)
{
    return present ? (struct value){.type = VALUE_BOOLEAN, .integer = flag} : MISSING;
}

struct value value_text(const char *text)
{
    return text ? (struct value){.type = VALUE_TEXT, .text = text} : MISSING;
}

json_t *value_json(struct value value)
{
    switch (value.type) {
    case VALUE_INTEGER:
        return json_integer(value.integer);
    case VALUE_REAL:
        return json_real(value.real);
    case VALUE_BOOLEAN:
        return json_boolean(value.integer);
    case VALUE_TEXT:
        return json_string(value.text);
    default:
        return json_null();
    }
}

json_t *json_whole(double number)
{
    return value_json(value_whole(number));
}

json_t *json_measure(double number)
{
    return value_json(value_real(number));
}

json_t *json_text(const char *text)
{
    g_autofree char *valid = text ? text_valid(text) : NULL;
    return value_json(value_text(valid));
}

void json_print(FILE *out, json_t *json, bool indented)
{
    /* ASCII only, so that no control or direction character reaches a terminal. */
    size_t layout = indented ? JSON_INDENT(2) : JSON_COMPACT;
    json_dumpf(json, out, layout | JSON_REAL_PRECISION(15) | JSON_ENSURE_ASCII);
    fputc('\n', out);
    json_decref(json);
}
