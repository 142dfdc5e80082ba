#include "analysis/samples/settling.h"

#include <math.h>

/* With fewer, the spread that the test goes by is itself a guess. */
enum { FEWEST_VISITS = 16, FEWEST_LINGERS = 4 };

/* The test is made again and again, so it must be strict. */
static const double FALSE_ALARM = 0.002;

/* A larger step in log cost is a change of phase, or an outlier. */
static const double LARGEST_STEP = 1;

void settling_set_time(struct settling_test *test, uint64_t settle_ns)
{
    if (test->settle_ns != settle_ns)
        *test = (struct settling_test){.settle_ns = settle_ns};
}

/* Each visit is set against the last at its size, which takes out the size's effect and drift. */
void settling_add_visit(struct settling_test *test, size_t condition, double previous_bytes,
                        double cost_per_work)
{
    test->largest_bytes = fmax(test->largest_bytes, previous_bytes);
    double log_rate = log(cost_per_work);
    if (test->at[condition].log_rates.count > 0) {
        double x = previous_bytes - test->at[condition].previous_bytes;
        double y = CLAMP(log_rate - test->at[condition].log_rate, -LARGEST_STEP, LARGEST_STEP);
        test->count++;
        test->xx += x * x;
        test->xy += x * y;
        test->xxxx += x * x * x * x;
        test->xxxy += x * x * x * y;
        test->xxyy += x * x * y * y;
    }
    test->at[condition].log_rate = log_rate;
    test->at[condition].previous_bytes = previous_bytes;
    moments_add(&test->at[condition].log_rates, log_rate);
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
    const double POINT = 0.01, SHARE_OF_HEIGHT = 0.03;
    double height = 0;
    for (size_t condition = 1; condition < MAX_CONDITIONS; condition++)
        if (test->at[condition].log_rates.count > 0 && test->at[0].log_rates.count > 0)
            height = fmax(height, test->at[condition].log_rates.mean - test->at[0].log_rates.mean);
    return POINT + SHARE_OF_HEIGHT * height;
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
    return test->largest_bytes *
           (fabs(slope) - student_t(FALSE_ALARM, (size_t)test->count / 2) * error);
}

/* A target that takes many visits to refill shows no trace of any one size before. */
static double least_gain_from_lingering(const struct settling_test *test)
{
    const struct moments *gains = &test->lingering;
    if (gains->count < FEWEST_LINGERS)
        return 0;
    return gains->mean - moments_margin(gains, 10 * FALSE_ALARM);
}

enum settling settling_judge(const struct settling_test *test)
{
    if (test->count < FEWEST_VISITS)
        return SETTLING_UNKNOWN;
    return fmax(least_carried_over(test), least_gain_from_lingering(test)) > tolerance(test)
               ? SETTLING_FAILS
               : SETTLING_HOLDS;
}
