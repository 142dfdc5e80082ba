/* Splits one line of a log into its fields, in place. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { MAX_FIELDS = 128 };

struct fields {
    size_t count;
    char *at[MAX_FIELDS];
};

/* As in CSV, with quotes. It stops after `most`. */
void split_delimited(char *line, char delimiter, size_t most, struct fields *fields);

/* By spaces, where what is in quotes or square brackets is one field. Of KEY=VALUE, the key goes
 * into `keys`, which has NULL for the rest. */
void split_words(char *line, struct fields *fields, struct fields *keys);

/* Whether the line opens or closes a quoted field that goes over several. */
bool has_odd_quotes(const char *line);
