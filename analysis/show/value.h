/* One cell of a dataset, and the columns that describe such cells. */
#pragma once

#include "proto/stream.h"

#include <jansson.h>
#include <stdio.h>

enum value_type { VALUE_MISSING, VALUE_INTEGER, VALUE_REAL, VALUE_BOOLEAN, VALUE_TEXT };

struct value {
    enum value_type type;
    int64_t integer; /* booleans too */
    double real;
    const char *text; /* borrowed; valid UTF-8 */
};

struct column {
    const char *name;
    enum value_type type;
    const char *meaning;
};

/* NAN, NULL and `present` false give a missing value. */
struct value value_counted(bool present, uint64_t count);
struct value value_whole(double number);
struct value value_real(double number);
struct value value_flag(bool present, bool flag);
struct value value_text(const char *text);

json_t *value_json(struct value value);
json_t *json_whole(double number);
json_t *json_measure(double number);

/* A JSON string of any bytes, made valid; null for NULL. */
json_t *json_text(const char *text);

/* Prints it and a newline, and releases it. */
void json_print(FILE *out, json_t *json, bool indented);

/* A table lists its columns once, as X(name, type, meaning, value), and expands that with these. */
#define COLUMN_DESCRIPTION(name, type, meaning, value) {#name, VALUE_##type, meaning},
#define COLUMN_VALUE(name, type, meaning, value) *values++ = (value);
