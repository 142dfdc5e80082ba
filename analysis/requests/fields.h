/* Splits one line of a log into its fields, in place. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { MAX_FIELDS = 128 };

struct fields {
    size_t count;
    char *at[MAX_FIELDS];
};

/* As in CSV, with quotes. */
void split_delimited(char *line, char delimiter, struct fields *fields);

/* By spaces, where what is in quotes or square brackets is one field. Of KEY=VALUE, the key goes
 * into `keys`, which has NULL for the rest. */
void split_words(char *line, struct fields *fields, struct fields *keys);

/* Whether a quoted field goes on in the next line. */
bool ends_in_quotes(const char *line, char delimiter, bool begins_in_quotes);
