/* Which conditions the next round of whole runs visits, by what is still unknown. Pure functions.
 */
#pragma once

#include "analysis/assess/assessment.h"
#include "pirate/pressure/pressure.h"

/* A size that was barely held in the first run is likely to slip in a later one. */
#define COMFORTABLY_HELD 0.95

struct round_request {
    const struct conditions *all; /* the sizes first, rising from the baseline */
    bool sizes_were_chosen;       /* by the user, so that none is left out for being unknown */
    bool compares;                /* two jobs, whose sizes must stay the same */
    const Curve *first;           /* of the run that swept */
    const Assessment *so_far;     /* of the whole runs; NULL before there are any */
    size_t runs_in_all, runs_left;
    bool runs_were_chosen;    /* so that they are made even at a size that is not held */
    bool bandits_are_unasked; /* so that they serve only to name the cause of a sure slowdown */
};

/* The baseline comes first. *explores says whether it has a size that has no slowdown yet. */
struct conditions plan_round(const struct round_request *request, bool *explores);
