/* Tells from the names of a log's fields what each of them holds. */
#pragma once

#include "analysis/requests/options.h"
#include "analysis/requests/outcome.h"
#include "analysis/requests/text/fields.h"

/* Those before these are the values of `enum sign`. */
enum role {
    ROLE_TIME = SIGNS,
    ROLE_DURATION,
    ROLE_METRIC,
    ROLE_LABEL,
    ROLE_THREAD,
    ROLE_MESSAGE,
    ROLES
};

/* Those whose logs need more than a time and a duration. */
enum tool { TOOL_OTHER, TOOL_JMETER, TOOL_K6, TOOL_HEY, TOOL_NGINX, TOOL_HAPROXY };

struct chosen_fields {
    enum tool tool;
    int time, duration;
    int outcome;    /* -1 unless the user chose it */
    double unit_ns; /* 0 where the name does not say */
    enum stamp stamp;
};

/* Every field has a name, and the values are those of the first entry, or empty for a header. False
 * with no error where they are not those of a log of requests. */
bool choose_fields(const struct fields *first, const struct log_options *options,
                   struct chosen_fields *chosen, GError **error);

/* Of a field with that name. Its index is -1 where the first entry did not have it. */
unsigned role_of(const struct chosen_fields *chosen, const char *name, int index);
