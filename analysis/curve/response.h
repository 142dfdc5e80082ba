/* Percentiles of response time under one condition, with their intervals. */
#pragma once

#include "analysis/estimate/estimate.h"
#include "analysis/requests/joined.h"
#include "base/text.h"

enum { P50, P90, P99, PERCENTILES };
extern const char *const PERCENTILE_NAMES[PERCENTILES];

/* A ratio is taken only of a figure of so many of the log's own steps. */
enum { FEWEST_LOG_STEPS = 10 };

/* NAN where it is not known. */
struct percentile {
    double ns, low_ns, high_ns;
};

/* A percentile over the baseline's. */
struct response_ratio {
    struct slowdown estimate;
    double value, low, high; /* NAN too where the interval is too wide to be a figure */
};

/* Why there is no p99, the gravest last. */
enum tail { TAIL_KNOWN, TAIL_TOO_FEW, TAIL_OVERRAN, TAIL_UNANSWERED, TAIL_UNTIMED };

struct response {
    double count;        /* NAN without a log */
    double failed_share; /* NAN where the log does not tell */
    struct percentile at[PERCENTILES];
    struct slowdown p99; /* in nanoseconds, in the form that comparisons take */
    struct response_ratio ratios[PERCENTILES];
    enum tail tail;
    bool drifts; /* within its samples, unlike the baseline: a queue had not settled */
};

/* "680 µs", or "<1 ms" for less than the log can tell. */
struct short_text percentile_text(struct percentile percentile, const Joined *requests);

/* How many times as many requests would give a p99 and its ratio. NAN where more would not help,
 * or are not needed. */
double requests_for_p99(const struct response *response);

/* The requests may be NULL. */
struct response estimate_response(const Joined *requests, struct condition condition,
                                  struct condition against, bool whole_runs);
