/* One entry of a log, as its fields. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { MAX_FIELDS = 1024 };

struct fields {
    size_t count;
    const char *names[MAX_FIELDS]; /* NULL where the entry itself gives none */
    const char *values[MAX_FIELDS];
};
