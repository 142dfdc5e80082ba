/* Which data holds the cache, as text and as JSON. */
#pragma once

#include "analysis/curve/data_ranking.h"
#include "analysis/show/table.h"
#include "analysis/show/value.h"
#include "base/printing.h"

char *data_caption(const DataRanking *ranking);
Table *data_table(const DataRanking *ranking);
void data_print(const DataRanking *ranking, FILE *out, enum style style);

/* A list; null when it is not known. */
json_t *data_json(const DataRanking *ranking);
