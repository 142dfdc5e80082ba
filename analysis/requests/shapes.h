/* Names for the fields of logs that have no header. */
#pragma once

#include "analysis/requests/text/fields.h"

/* Each names the fields of the first line that have no name yet, with "" for one of no use. */
void name_words(struct fields *line);

/* False where it is of no known tool. */
bool name_columns(struct fields *row);

/* Sets the error where the line is of an access log, which then lacks a duration. */
void advise_on_access_log(const struct fields *line, GError **error);
