/* What is concluded from a curve. The files of this folder each fill in a part. */
#pragma once

#include "analysis/misses/shape.h"

enum verdict { VERDICT_INCONCLUSIVE, VERDICT_INSENSITIVE, VERDICT_SENSITIVE };

enum bound { BOUND_UNKNOWN, BOUND_MEASURED, BOUND_AT_MOST, BOUND_AT_LEAST };

/* The least that the target held while it ran within 5% of its baseline. */
struct working_set {
    enum bound bound;
    struct occupancy held; /* NAN where the bound is unknown */
    double ways;           /* that would hold it; NAN where they are unknown */
    bool of_a_phase;       /* in which it held plainly more than in the rest of the job */
};

/* What the program is short of. */
enum limit_found {
    LIMITED_UNKNOWN,
    LIMITED_CACHE,
    LIMITED_BANDWIDTH,
    LIMITED_BOTH,
    LIMITED_NEITHER
};

/* Whether the pirates' own traffic, and not the loss of cache, could be what slowed it. */
enum traffic { TRAFFIC_RULED_OUT, TRAFFIC_POSSIBLE, TRAFFIC_SHOWN };

enum { COST_LINE, NEED_LINE, NEXT_LINE, OPENING_LINES };

typedef struct assessment {
    Curve *curve;         /* owned */
    bool usable;          /* it has a trusted slowdown, of one and the same job */
    enum verdict verdict; /* on cache */
    enum traffic traffic;
    enum limit_found limited_by;
    /* The answer in a sentence each, or NULL: the cost, the need, and the one thing to do next. */
    char *opening[OPENING_LINES];
    GPtrArray *paragraphs; /* what else there is to say, for each kind of pressure */
    char *sentence;        /* all of those together, and the gravest doubt */
    struct working_set working_set;
    MissCurve *misses; /* owned; NULL where there is none */
    struct miss_shape miss_shape;
    double safe_bytes;        /* the most that was shown to cost under 5% */
    double likely_knee_bytes; /* where the curve crosses 5% */
    double knee_bytes;        /* the same or, where that is only a guess, a bound above it */
    bool knee_is_bound;
    /* How much longer it would take to tell the slowdown from 5%; NAN where that is not open. */
    double until_sure_ns;
    Findings *findings;
} Assessment;

/* The gravest; NULL when there is none. With any, there is no all-clear and no gate passes. */
static inline const Finding *first_doubt(const Assessment *assessment)
{
    return findings_gravest(assessment->findings, WITHHOLDS_ALL_CLEAR, WITHHOLDS_EVERY_PASS);
}

/* Why there is no slowdown to go by; NULL when there is one. */
static inline const Finding *obstacle_of(const Assessment *assessment)
{
    return findings_gravest(assessment->findings, WITHHOLDS_CURVE, WITHHOLDS_CURVE);
}
