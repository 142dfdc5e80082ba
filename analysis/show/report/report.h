/* One recording's report, for people and as JSON. */
#pragma once

#include "analysis/assess/assessment.h"
#include "analysis/show/table.h"
#include "analysis/show/value.h"
#include "base/printing.h"

enum { REPORT_SCHEMA = 1 };

void report_print(const Assessment *assessment, FILE *out, enum style style);

/* Pairs of a heading and a text. */
GPtrArray *report_facts(const Assessment *assessment);

json_t *report_json(const Assessment *assessment);
json_t *working_set_json(const struct working_set *working_set);
/* What tells a bandit's or a neighbour's point from the others. */
json_t *condition_json(const Curve *curve, const struct point *point);
/* The same, and all that was measured there. */
json_t *other_point_json(const Assessment *assessment, const struct point *point);
json_t *doubts_json(const Assessment *assessment);
json_t *cache_json(uint64_t size_bytes, unsigned ways, unsigned line_bytes);
json_t *machine_json(const PerfHeader *header);
json_t *labels_json(const PerfHeader *header);

/* Prints it in Markdown alone, which is passed on to others. Frees the text. */
void print_explanation(char *text, FILE *out, enum style style);

/* Those of the findings that are warnings, and no doubts. */
void print_warnings(const Findings *findings, FILE *out, enum style style);
