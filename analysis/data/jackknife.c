#include "analysis/data/jackknife.h"

#include "base/statistics.h"

#include <math.h>

struct jackknife jackknife_ratio(const double numerators[DATA_GROUPS],
                                 const double denominators[DATA_GROUPS])
{
    struct jackknife ratio = {0};
    for (size_t left_out = 0; left_out < JACKKNIFE_VALUES; left_out++) {
        double numerator = 0, denominator = 0;
        for (size_t group = 0; group < DATA_GROUPS; group++) {
            numerator += group == left_out ? 0 : numerators[group];
            denominator += group == left_out ? 0 : denominators[group];
        }
        ratio.values[left_out] = denominator > 0 ? numerator / denominator : NAN;
    }
    return ratio;
}

struct jackknife jackknife_constant(double value)
{
    struct jackknife constant = {0};
    for (size_t i = 0; i < JACKKNIFE_VALUES; i++)
        constant.values[i] = value;
    return constant;
}

void jackknife_add(struct jackknife *sum, double factor, const struct jackknife *term)
{
    for (size_t i = 0; i < JACKKNIFE_VALUES; i++)
        sum->values[i] += factor * term->values[i];
    sum->other_variance += factor * factor * term->other_variance;
}

struct jackknife jackknife_share(const struct jackknife *part, const struct jackknife *whole)
{
    struct jackknife share = {.other_variance =
                                  part->other_variance / pow(whole->values[WITH_ALL_GROUPS], 2)};
    for (size_t i = 0; i < JACKKNIFE_VALUES; i++)
        share.values[i] = part->values[i] / whole->values[i];
    return share;
}

double jackknife_margin(const struct jackknife *figure, unsigned groups)
{
    enum { FEWEST_GROUPS = 3 };
    /* Thousands of figures may want the same one. */
    static double t_for[DATA_GROUPS + 1];
    struct moments spread = {0};
    for (size_t group = 0; group < DATA_GROUPS; group++)
        if (groups >> group & 1)
            moments_add(&spread, figure->values[group]);
    size_t count = (size_t)spread.count;
    if (count < FEWEST_GROUPS)
        return NAN;
    if (t_for[count] == 0)
        t_for[count] = student_t(0.05, count - 1);
    double variance = moments_variance(&spread) * pow(spread.count - 1, 2) / spread.count;
    return hypot(t_for[count] * sqrt(variance), NORMAL_95 * sqrt(figure->other_variance));
}
