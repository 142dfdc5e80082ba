#include "analysis/samples/settling.h"

#include <math.h>

enum { GROWTH = 3, FEWEST_VISITS = 16, FEWEST_LINGERS = 4 };
static const uint64_t LONGEST_SETTLE_NS = 500000000;

/* The test is made again and again, so it must be strict. */
static const double FALSE_ALARM = 0.002;

/* A larger step in log cost is a change of phase, or an outlier. */
static const double LARGEST_STEP = 1;

uint64_t first_settle_ns(uint64_t cache_bytes)
{
    const uint64_t NS_PER_MIB = 156250; /* 5 ms for 32 MiB */
    return CLAMP((cache_bytes >> 20) * NS_PER_MIB, 2000000, 20000000);
}

static void forget(struct settling_test *test, enum work work)
{
    *test = (struct settling_test){
        .settle_ns = test->settle_ns, .may_grow = test->may_grow, .work = work};
}

/* Each visit is set against the last at its size, which takes out the size's effect and drift. */
void settling_add_visit(struct settling_test *test, enum work work, size_t size,
                        double previous_share, double cost_per_work)
{
    if (work != test->work)
        forget(test, work);
    double log_rate = log(cost_per_work);
    if (test->at[size].log_rates.count > 0) {
        double x = previous_share - test->at[size].previous_share;
        double y = CLAMP(log_rate - test->at[size].log_rate, -LARGEST_STEP, LARGEST_STEP);
        test->count++;
        test->xx += x * x;
        test->xy += x * y;
        test->xxxx += x * x * x * x;
        test->xxxy += x * x * x * y;
        test->xxyy += x * x * y * y;
    }
    test->at[size].log_rate = log_rate;
    test->at[size].previous_share = previous_share;
    moments_add(&test->at[size].log_rates, log_rate);
}

void settling_add_linger(struct settling_test *test, double cost_per_work)
{
    if (test->at[0].log_rates.count > 0)
        moments_add(&test->lingering,
                    CLAMP(test->at[0].log_rate - log(cost_per_work), -LARGEST_STEP, LARGEST_STEP));
}

/* What may be carried over: a point, and a little of the curve's own height. */
static double tolerance(const struct settling_test *test)
{
    double height = 0;
    for (size_t size = 1; size < MAX_SIZES; size++)
        if (test->at[size].log_rates.count > 0 && test->at[0].log_rates.count > 0)
            height = fmax(height, test->at[size].log_rates.mean - test->at[0].log_rates.mean);
    return 0.01 + 0.03 * height;
}

static double least_carried_over(const struct settling_test *test)
{
    /* Each visit is in two differences, which are therefore not independent. */
    const double OVERLAP = 1.5;
    if (test->xx <= 0)
        return 0;
    double slope = test->xy / test->xx;
    double scatter = test->xxyy - 2 * slope * test->xxxy + slope * slope * test->xxxx;
    double error = sqrt(OVERLAP * fmax(scatter, 0)) / test->xx;
    return fabs(slope) - student_t(FALSE_ALARM, (size_t)test->count / 2) * error;
}

/* A target that takes many visits to refill shows no trace of any one size before. */
static double least_gain_from_lingering(const struct settling_test *test)
{
    const struct moments *gains = &test->lingering;
    if (gains->count < FEWEST_LINGERS)
        return 0;
    return gains->mean - student_t(10 * FALSE_ALARM, (size_t)gains->count - 1) *
                             sqrt(moments_variance(gains) / gains->count);
}

enum settling settling_judge(const struct settling_test *test)
{
    if (test->count < FEWEST_VISITS)
        return SETTLING_UNKNOWN;
    return fmax(least_carried_over(test), least_gain_from_lingering(test)) > tolerance(test)
               ? SETTLING_FAILS
               : SETTLING_HOLDS;
}

bool settling_adapt(struct settling_test *test)
{
    if (!test->may_grow || test->settle_ns * GROWTH > LONGEST_SETTLE_NS ||
        settling_judge(test) != SETTLING_FAILS)
        return false;
    test->settle_ns *= GROWTH;
    forget(test, test->work);
    return true;
}
