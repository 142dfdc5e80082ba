#include "base/statistics.h"

#include <math.h>
#include <stdlib.h>

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double quantile(double *values, size_t count, double share)
{
    if (count == 0)
        return NAN;
    qsort(values, count, sizeof *values, ascending);
    double position = share * (double)(count - 1);
    size_t below = (size_t)position;
    if (position == (double)below)
        return values[below];
    return values[below] + (position - (double)below) * (values[below + 1] - values[below]);
}

/* P(|T| < t) for t = sqrt(degrees) tan(angle): a finite series for whole degrees of freedom. */
static double probability_within(double angle, size_t degrees)
{
    double cosine = cos(angle), sum = 0;
    double term = degrees % 2 ? cosine : 1;
    for (size_t power = degrees % 2; power + 2 <= degrees; power += 2) {
        sum += term;
        term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
    }
    return degrees % 2 ? (angle + sin(angle) * sum) * M_2_PI : sin(angle) * sum;
}

double student_t(double two_sided_probability, size_t degrees)
{
    enum { AS_GOOD_AS_NORMAL = 1000, HALVINGS = 50 };
    if (degrees == 0)
        return INFINITY;
    if (degrees > AS_GOOD_AS_NORMAL)
        degrees = AS_GOOD_AS_NORMAL;
    double low = 0, high = M_PI_2;
    for (int i = 0; i < HALVINGS; i++) {
        double middle = (low + high) / 2;
        if (probability_within(middle, degrees) < 1 - two_sided_probability)
            low = middle;
        else
            high = middle;
    }
    return sqrt((double)degrees) * tan(low);
}

void moments_add(struct moments *moments, double value)
{
    double step = value - moments->mean;
    moments->mean += step / ++moments->count;
    moments->squares += step * (value - moments->mean);
}

double moments_variance(const struct moments *moments)
{
    return moments->count < 2 ? NAN : moments->squares / (moments->count - 1);
}

double moments_margin(const struct moments *moments, double two_sided_probability)
{
    return student_t(two_sided_probability, (size_t)moments->count - 1) *
           sqrt(moments_variance(moments) / moments->count);
}

void add_doubles(void *sums, const void *more, size_t bytes)
{
    for (size_t i = 0; i < bytes / sizeof(double); i++)
        ((double *)sums)[i] += ((const double *)more)[i];
}
