/* Several recordings at a glance, ranked by slowdown at one size. */
#pragma once

#include "analysis/assess/assessment.h"
#include "analysis/show/table.h"
#include "analysis/show/value.h"
#include "base/printing.h"

struct suite_entry {
    const Assessment *assessment;
    const struct point *worst;            /* NULL with no trusted slowdown */
    double common_bytes, common_slowdown; /* the size that all are ranked at; NAN if not trusted */
    double baseline_ns, lost_ns; /* CPU time of one run, and what the worst point adds to it */
    bool slowdown_outlier, time_outlier, memory_outlier;
};

/* An array of struct suite_entry that borrows the curves. */
GArray *rank_suite(const GPtrArray *assessments);

Table *suite_table(const GArray *suite);
char *suite_caption(const GArray *suite);
void suite_print(const GArray *suite, FILE *out, enum style style);
json_t *suite_json(const GArray *suite);
