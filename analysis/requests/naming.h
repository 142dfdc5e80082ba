/* Tells from the names of a log's fields which has the time and which the duration. */
#pragma once

#include "analysis/requests/fields.h"
#include "analysis/requests/options.h"

struct chosen_fields {
    int time, duration;
    int metric;     /* of k6, whose lines are of many metrics; else -1 */
    double unit_ns; /* 0 where the name does not say */
    enum stamp stamp;
    int success, error; /* of JMeter and of k6, which tell of a failure; never the first */
};

/* False with no error where the names are not those of a log's header. */
bool choose_fields(const struct fields *names, const struct log_options *options,
                   struct chosen_fields *chosen, GError **error);
