/* Holds a recording to budgets. What was not measured, or is in doubt, is not met. */
#pragma once

#include "analysis/assess/assessment.h"

struct budget_rules {
    bool allow_untrusted;
    bool strict; /* the upper end of the interval must be within the budget */
};

struct budget_result {
    bool met;
    double value; /* NAN when there is none to go by */
    char *text;   /* to be freed */
};

/* at_bytes is NAN for every trusted size. A size between two measured ones is judged by the larger.
 */
struct budget_result check_slowdown(const Assessment *assessment, double most, double at_bytes,
                                    struct budget_rules rules);

struct budget_result check_working_set(const Assessment *assessment, double most_bytes,
                                       struct budget_rules rules);
/* For one unit of work, at the baseline. */
struct budget_result check_misses(const Assessment *assessment, double most,
                                  struct budget_rules rules);
struct budget_result check_memory(const Assessment *assessment, double most_bytes,
                                  struct budget_rules rules);

/* Likewise, of the 99th percentile of response time. */
struct budget_result check_p99(const Assessment *assessment, double most_ns, double at_bytes,
                               struct budget_rules rules);
