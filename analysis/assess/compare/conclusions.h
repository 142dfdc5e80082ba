/* What is found by comparing two recordings, and the rules that it goes by. */
#pragma once

#include "analysis/assess/assessment.h"
#include "analysis/assess/compare/change.h"

/* Enough for the spread between runs, which a comparison goes by. */
enum { TURNS_TO_COMPARE = 10 };

/* One that sweeps, and six rounds of the baseline, a size and the clock test. */
enum { WHOLE_TURNS_TO_COMPARE = 19 };

enum outcome_of_comparison {
    COMPARED_SKIPPED,
    COMPARED_SAME,
    COMPARED_BETTER,
    COMPARED_UNDECIDED,
    COMPARED_WORSE
};

typedef struct comparison {
    Assessment *sides[SIDE_COUNT]; /* one is NULL for a recording with no partner */
    enum outcome_of_comparison outcome;
    char *sentence;
    double deciding_turns, deciding_budget_ns; /* for one that lacked only runs; else NAN */
    Findings *findings;
    bool curves_fall_short; /* by a flaw that whole runs would not have */
    bool needs_whole_runs;  /* the deciding turns are those, for more sweeps would not help */
    bool alternated, spread_known;
    bool candidate_unusable; /* so that no other pair's pass can stand for this one */
    bool outgrown;           /* the candidate costs more, and no longer fits the cache */
    struct change cost;      /* at the baseline; its ratio is NAN where units of work differ */
    struct change misses;    /* likewise */
    size_t tail_count;
    struct change tails[MAX_CONDITIONS]; /* of the p99, with figures in nanoseconds */
    size_t count;
    struct change changes[MAX_CONDITIONS];
} Comparison;

enum gate { GATE_SENSITIVITY, GATE_WORKING_SET, GATE_COST, GATE_P99, GATE_MISSES, GATES };

struct comparison_rules {
    double threshold; /* 0.05 for 5% */
    size_t pairs;     /* compared at once, which share the allowance for false alarms */
    unsigned gates;   /* a bit each; none means sensitivity */
};
