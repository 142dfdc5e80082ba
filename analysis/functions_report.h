/* A ranking of functions, as text and as JSON. */
#pragma once

#include "analysis/functions.h"
#include "analysis/table.h"
#include "analysis/value.h"

char *ranking_caption(const Ranking *ranking);
Table *ranking_table(const Ranking *ranking);
void ranking_print(const Ranking *ranking, FILE *out, bool colour);
json_t *ranking_json(const Ranking *ranking);
