/* Did the candidate come to depend on cache more than the baseline? */
#pragma once

#include "analysis/assess/assessment.h"
#include "analysis/assess/compare/change.h"

enum outcome_of_comparison {
    COMPARED_SKIPPED,
    COMPARED_SAME,
    COMPARED_BETTER,
    COMPARED_ORDER,
    COMPARED_UNDECIDED,
    COMPARED_WORSE
};

typedef struct comparison {
    Assessment *sides[SIDE_COUNT]; /* one is NULL for a recording with no partner */
    enum outcome_of_comparison outcome;
    char *sentence;
    GPtrArray *caveats;
    bool alternated, spread_known;
    bool candidate_unusable; /* so that no other pair's pass can stand for this one */
    size_t count;
    struct change changes[MAX_SIZES];
} Comparison;

struct comparison_rules {
    double threshold; /* 0.05 for 5% */
    size_t pairs;     /* compared at once, which share the allowance for false alarms */
};

/* Takes over both curves, even when it fails. */
Comparison *compare_curves(Assessment *baseline, Assessment *candidate,
                           struct comparison_rules rules, GError **error);

/* Takes over the curve. */
Comparison *comparison_without_partner(Assessment *assessment, enum side side);

void comparison_free(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)
