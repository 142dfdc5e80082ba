/* Holds a recording to budgets. What was not measured is not met. */
#pragma once

#include "analysis/assess/assessment.h"

struct budget_result {
    bool met;
    double value; /* NAN when there is none to go by */
    char *text;   /* to be freed */
};

/* at_bytes is NAN for every trusted size. Between two sizes, the larger one speaks. */
struct budget_result check_slowdown(const Assessment *assessment, double most, double at_bytes,
                                    bool allow_untrusted);

struct budget_result check_memory(const Assessment *assessment, double most_bytes,
                                  bool allow_untrusted);
