/* Ranks the parts of the target's memory, and the sites that allocated it, by the cache that they
 * hold. It says what each loses, what it misses, and its share of the misses that squeezing adds.
 */
#pragma once

#include "analysis/causes/data_figures.h"

enum data_kind { DATA_MAPPING, DATA_VARIABLE, DATA_RANGE, DATA_ALLOCATION };

/* With its 95% interval. Each is NAN where it is not known. */
struct bounded {
    double value, low, high;
};

/* The texts and the site are the tally's. */
struct data_rank {
    const char *name, *mapping; /* the second is of a variable or a range, and otherwise NULL */
    enum data_kind kind;
    const struct site *site; /* of an allocation: the stack of that name that holds the most */
    bool has_sites;          /* of a piece: what they have of it has been taken off */
    bool has_small_blocks;   /* which lie among those of other sites */
    struct bounded of[DATA_FIGURES];
    double ranked_bytes;  /* what it holds, or less if that may be only prefetched */
    struct bounded share; /* of the added misses; not known unless there surely are some */
};

/* The arrays are of struct data_rank, the most cached first, and are empty when that is unknown. */
typedef struct data_ranking {
    GArray *ranks;  /* a mapping includes what is in it */
    GArray *pieces; /* none includes another: a mapping is what its parts and sites leave */
    GArray *stacks; /* the same, but with a row for each call stack of a site */
    double least_bytes, most_bytes; /* the trusted sizes that make up "squeezed" */
    bool has_sites;
} DataRanking;

DataRanking *rank_data(const Curve *curve);
void data_ranking_free(DataRanking *ranking);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DataRanking, data_ranking_free)

/* Prefetchers fetch the neighbours of what is read. So a site of small blocks that is thinly held
 * may never be read itself, if another is held far more fully. Returns that one, or NULL. */
const struct data_rank *fuller_neighbour(const DataRanking *ranking, const struct data_rank *site);

static inline const struct data_rank *data_rank_at(const GArray *ranks, size_t index)
{
    return &g_array_index(ranks, struct data_rank, index);
}
