/* What accounts for a slowdown: the data by its share of the misses that were added, and the
 * functions by their share of the time. */
#pragma once

#include "analysis/causes/data_ranking.h"
#include "analysis/causes/functions.h"

enum cause_subject { CAUSED_BY_DATA, CAUSED_BY_FUNCTION, CAUSE_SUBJECTS };

struct cause {
    const char *name;
    struct bounded share;
    const struct data_rank *data; /* NULL for a function */
};

typedef struct causes {
    /* Of struct cause, the largest share first. Each is empty unless its whole surely rose. */
    GArray *of[CAUSE_SUBJECTS];
    DataRanking *data;
    Ranking *functions; /* NULL where they were not sampled, or cannot be ranked */
} Causes;

/* With samples of functions, it reads the curve's recording again. */
Causes *find_causes(const Curve *curve);
void causes_free(Causes *causes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Causes, causes_free)

static inline bool has_causes(const Causes *causes)
{
    return causes->of[CAUSED_BY_DATA]->len || causes->of[CAUSED_BY_FUNCTION]->len;
}

/* The first, if its interval lies above every other's; or else NULL. */
const struct cause *sure_cause(const Causes *causes, enum cause_subject subject);
