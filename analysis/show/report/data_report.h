/* Which data holds the cache and which misses it, as text and as JSON. */
#pragma once

#include "analysis/causes/data_ranking.h"
#include "analysis/show/table.h"
#include "analysis/show/value.h"
#include "base/printing.h"

const char *data_kind_name(enum data_kind kind);

/* Printable, and at most that many characters; to be freed. */
char *data_shown_name(const struct data_rank *rank, size_t characters);

char *data_caption(const DataRanking *ranking);
Table *data_table(const DataRanking *ranking);

#define SITES_CAPTION "By the code that allocated it:"
Table *sites_table(const DataRanking *ranking);

/* NULL unless the site has a fuller_neighbour. */
char *advice_on_neighbours(const DataRanking *ranking, const struct data_rank *site);

/* On the first site: how to get it a better name, or else the above. */
char *sites_advice(const DataRanking *ranking);

void data_print(const DataRanking *ranking, FILE *out, enum style style);

/* A list; null when it is not known. */
json_t *data_json(const DataRanking *ranking);
