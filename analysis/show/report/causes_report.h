/* What accounts for the slowdown, as a sentence, a table and JSON. */
#pragma once

#include "analysis/assess/conclusions.h"
#include "analysis/causes/causes.h"
#include "analysis/show/table.h"
#include "analysis/show/value.h"

/* Names the first data and the first function, for a sensitive program and where each is sure. NULL
 * where neither is. */
char *causes_paragraph(const Assessment *assessment, const Causes *causes);

Table *causes_table(const Causes *causes);
void causes_print(const Curve *curve, FILE *out, enum style style);
json_t *causes_json(const Causes *causes);
