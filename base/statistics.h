#pragma once

#include <stddef.h>

/* Sorts the values. NAN when there are none. */
double quantile(double *values, size_t count, double share);

/* The t beyond which, on either side, Student's distribution has that probability in all. */
double student_t(double two_sided_probability, size_t degrees);

/* A running mean and variance. */
struct moments {
    double count, mean, squares;
};
void moments_add(struct moments *moments, double value);

/* NAN for fewer than two values. */
double moments_variance(const struct moments *moments);

/* Half the width of an interval for the mean that misses with that probability. */
double moments_margin(const struct moments *moments, double two_sided_probability);

/* Adds one struct of nothing but doubles to another of its kind. */
void add_doubles(void *sums, const void *more, size_t bytes);

/* How often an interval may miss the truth. */
#define INTERVAL_MISS 0.05

/* A normal variable lies within so many deviations of its mean 95% of the time. */
#define NORMAL_95 1.96
