/* Rows of CSV and its like, whose quoted fields may span lines. */
#pragma once

#include "analysis/requests/text/fields.h"

typedef struct delimited Delimited;

Delimited *delimited_new(char delimiter);
void delimited_free(Delimited *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Delimited, delimited_free)

/* True when the line ends a row. Its values then last until the next call. */
bool delimited_add_line(Delimited *rows, const char *line, struct fields *fields);

/* Forgets a row whose quote is never closed. */
void delimited_drop_row(Delimited *rows);
