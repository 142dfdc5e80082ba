/* Ranks the parts of the target's memory by the cache that they hold, and says what they lose. */
#pragma once

#include "analysis/curve/curve.h"

/* The texts are the tally's. A mapping's figures include those of the parts in it. */
struct data_rank {
    const char *name, *mapping; /* the second is NULL for a mapping itself */
    Name__Kind kind;
    double resident_bytes, cached_bytes, squeezed_bytes; /* the last is NAN with no trusted size */
};

typedef struct data_ranking {
    GArray *ranks; /* struct data_rank, the most cached first; empty when unknown */
    double least_bytes, most_bytes; /* the trusted sizes that make up "squeezed" */
} DataRanking;

DataRanking *rank_data(const Curve *curve);
void data_ranking_free(DataRanking *ranking);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DataRanking, data_ranking_free)
