/* Percentiles of response time under one condition, with their intervals. */
#pragma once

#include "analysis/curve/estimate.h"
#include "analysis/requests/joined.h"
#include "base/text.h"

enum { P50, P90, P99, PERCENTILES };

/* A ratio is taken only of a figure of so many of the log's own steps. */
enum { FEWEST_LOG_STEPS = 10 };

/* NAN where it is not known. */
struct percentile {
    double ns, low_ns, high_ns;
};

/* Why there is no p99. */
enum tail { TAIL_KNOWN, TAIL_TOO_FEW, TAIL_OVERRAN, TAIL_UNANSWERED, TAIL_UNTIMED };

struct response {
    double count;        /* NAN without a log */
    double failed_share; /* NAN where the log does not tell */
    struct percentile at[PERCENTILES];
    struct slowdown p99;       /* in nanoseconds, in the form that comparisons take */
    struct slowdown p99_ratio; /* over the baseline's */
    double ratio_low, ratio_high;
    enum tail tail;
    bool drifts; /* within its samples, unlike the baseline: a queue had not settled */
};

/* "680 µs", or "<1 ms" for less than the log can tell. */
struct short_text percentile_text(struct percentile percentile, const Joined *requests);

/* The requests may be NULL. */
struct response estimate_response(const Joined *requests, struct condition condition,
                                  bool whole_runs);
