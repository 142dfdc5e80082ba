/* Ranks the recordings of one command with several values of a parameter, alone and crowded. */
#pragma once

#include "analysis/assess/assessment.h"

enum { MAX_SCANNED = 16 };
enum scan_case { CASE_ALONE, CASE_CROWDED, CASES };

enum standing_in_scan {
    STANDS_UNKNOWN, /* it has no cost, or one that is too uncertain to place */
    STANDS_FIRST,   /* with the lowest cost, or surely within 5% of it */
    STANDS_BEHIND,
};

struct scanned_cost {
    double value, low, high; /* NAN where there is none */
    double over_lowest;
    enum standing_in_scan stands;
};

struct scanned {
    const Assessment *assessment;
    const char *value;
    double scale; /* from its curve's cost per unit to the scan's; NAN where there is none */
    struct scanned_cost in[CASES];
};

struct scan_ranking {
    enum { RANKED_OPEN, RANKED_TIE, RANKED_BEST } outcome;
    const struct scanned *lowest; /* NULL where none has a cost */
};

typedef struct scan {
    size_t count;
    struct scanned of[MAX_SCANNED];
    const char *cost_unit;       /* as curve_cost_unit gives it */
    bool per_run;                /* and not per unit of work */
    bool spread_known;           /* between runs */
    const struct point *crowded; /* of one of them; NULL where they trust none in common */
    struct scan_ranking rankings[CASES];
} Scan;

/* The recordings were made in turns. They and the values must outlive it. Freed with g_free. */
Scan *scan_new(const GPtrArray *assessments, char *const *values, GError **error);

/* Whether more runs would change neither answer. */
bool scan_is_settled(const Scan *scan);
