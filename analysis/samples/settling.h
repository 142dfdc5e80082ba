/* Tests whether visits settle: whether the target's cost depends on the size before. */
#pragma once

#include "base/statistics.h"
#include "proto/stream.h"

enum settling { SETTLING_UNKNOWN, SETTLING_HOLDS, SETTLING_FAILS };

/* Of one source of work, since the time to settle last changed. */
struct settling_test {
    uint64_t settle_ns;
    struct {
        double log_rate, previous_bytes; /* of its latest visit */
        struct moments log_rates;
    } at[MAX_CONDITIONS];
    double largest_bytes;
    double count, xx, xy, xxxx, xxxy, xxyy; /* sums for the slope of cost on the size before */
    struct moments lingering;               /* how much dearer a visit is than a long stay */
};

/* The test begins anew when the time changes. */
void settling_set_time(struct settling_test *test, uint64_t settle_ns);

/* Condition 0 is the baseline. */
void settling_add_visit(struct settling_test *test, size_t condition, double previous_bytes,
                        double cost_per_work);

/* A baseline sample after a long stay, which followed the latest baseline visit. */
void settling_add_linger(struct settling_test *test, double cost_per_work);

enum settling settling_judge(const struct settling_test *test);
