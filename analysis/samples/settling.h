/* Decides how long a visit must settle, by whether the target's cost depends on the size before. */
#pragma once

#include "analysis/samples/tally.h"
#include "base/statistics.h"

struct settling_test {
    uint64_t settle_ns;
    bool may_grow;

    /* All since settle_ns or the source of work last changed. */
    enum work work;
    struct {
        double log_rate, previous_share; /* of its latest visit */
        struct moments log_rates;
    } at[MAX_SIZES];
    double count, xx, xy, xxxx, xxxy, xxyy; /* sums for the slope of cost on the size before */
    struct moments lingering;               /* how much dearer a visit is than a long stay */
};

uint64_t first_settle_ns(uint64_t cache_bytes);

/* previous_share is the size before over the largest size. Size 0 is the baseline. */
void settling_add_visit(struct settling_test *test, enum work work, size_t size,
                        double previous_share, double cost_per_work);

/* A baseline sample after a long stay, which followed the latest baseline visit. */
void settling_add_linger(struct settling_test *test, double cost_per_work);

enum settling settling_judge(const struct settling_test *test);

/* Lengthens the settling if it fails and still may grow. Returns whether it did. */
bool settling_adapt(struct settling_test *test);
