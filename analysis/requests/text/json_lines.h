/* The fields of a line of JSON. Inner ones are named as in data.tags.status. */
#pragma once

#include "analysis/requests/text/fields.h"

/* Its strings are kept in `texts`. False for what is no whole object, or has too many fields. */
bool split_json(const char *line, GStringChunk *texts, struct fields *fields);
