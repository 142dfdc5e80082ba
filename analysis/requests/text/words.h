/* Lines whose fields are parted by spaces, as in access logs and KEY=VALUE logs. */
#pragma once

#include "analysis/requests/text/fields.h"
#include "analysis/requests/text/looks.h"

/* Where its fields with no key stand. Each in quotes or square brackets begins a new part, so that
 * a name with a space in it shifts only the fields of its own part. */
struct parts {
    size_t count;
    size_t starts[MAX_FIELDS + 2]; /* in `bare`, with one more for the end */
    size_t bare[MAX_FIELDS];       /* indices of fields */
};

/* In place. What is in quotes or square brackets is one field, and so is a list such as `1, 2 : 3`.
 */
void split_words(char *line, struct fields *fields, struct parts *parts);

/* Of a field with no key, as one line had it. */
struct place {
    size_t part, part_count, offset, part_length;
    enum look look;
};

struct place place_of(const struct parts *parts, size_t field, enum look look);

/* That field in another line; NULL where the line has none, or where two could be it. */
const char *value_at(const struct fields *fields, const struct parts *parts, struct place place);
