/* A ranking of functions, as text and as JSON. */
#pragma once

#include "analysis/causes/functions.h"
#include "analysis/show/table.h"
#include "analysis/show/value.h"
#include "base/printing.h"

char *ranking_caption(const Ranking *ranking);
Table *ranking_table(const Ranking *ranking);

/* How to get the names that the table lacks; NULL where it lacks none. */
char *ranking_advice(const Ranking *ranking);
char *advice_on_names(const char *object);

void ranking_print(const Ranking *ranking, FILE *out, enum style style);
json_t *ranking_json(const Ranking *ranking);
