/* The values of a scan, for people and as JSON. */
#pragma once

#include "analysis/assess/compare/scan.h"
#include "analysis/show/table.h"
#include "analysis/show/value.h"

void scan_print(const Scan *scan, FILE *out, enum style style);
json_t *scan_json(const Scan *scan);

/* Which is best in that case. These texts are printable, and to be freed. */
char *scan_answer(const Scan *scan, enum scan_case which);

/* "CPU time of a run" */
char *scan_cost_name(const Scan *scan);

bool scan_cost_is_time(const Scan *scan);
Table *scan_table(const Scan *scan);
