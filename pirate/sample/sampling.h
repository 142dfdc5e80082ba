/* How long a visit settles, and how long it is measured. Pure functions. */
#pragma once

#include "analysis/samples/settling.h"

/* Work whose steps from sample to sample are smaller than this share is told by a few samples. */
#define EVEN_ROUGHNESS 0.02

struct sampling {
    uint64_t period_ns;       /* 0 to choose */
    uint64_t later_period_ns; /* once a run is under way; never given by the user */
    uint64_t instructions;    /* 0 to sample by time */
    bool once;                /* one sample for the run */
    bool period_given, settle_given;
    uint64_t settle_ns;
};

/* What was asked, with nothing left to choose. `by_the_tick`: the target's clocks are that coarse.
 */
struct sampling complete_sampling(struct sampling asked, uint64_t cache_bytes, bool by_the_tick,
                                  bool for_requests);

/* The time to settle for the next sweep, given how the visits so far settled. */
uint64_t next_settle_ns(const struct sampling *sampling, uint64_t settle_ns,
                        enum settling settling);

/* How long the clock test is to be measured in this sweep of the job, from 1; 0 for not at all.
 * `roughness` is the mean relative step in work from one sample to the next. */
uint64_t clock_test_ns(uint32_t sweep, uint64_t period_ns, double roughness, bool dwells);

/* An all-clear rests on the baseline and the largest size alone. Where uneven work would leave it
 * open, a sweep dwells on those two, for so many pairs of visits: about half of its time. */
size_t dwelling_pairs(size_t conditions);

/* While an all-clear is in question, the largest size is never left for longer than this, so that
 * no phase that matters goes by unseen. `run_ns` is the length of the run so far. */
uint64_t longest_absence_ns(uint64_t run_ns, uint64_t visit_ns);

/* The period that a service needs for its slow requests, and its queue, to fit well inside a visit.
 * It only grows. */
uint64_t period_for_requests(const struct sampling *sampling, uint64_t period_ns, double p99_ns);

/* The least time to settle that goes with such a period. */
uint64_t queue_settle_ns(uint64_t period_ns);
