/* One recording's report, for people and as JSON. */
#pragma once

#include "analysis/assess/assessment.h"
#include "analysis/show/table.h"
#include "analysis/show/value.h"

enum { REPORT_SCHEMA = 1 };

void report_print(const Assessment *assessment, FILE *out, bool colour);

/* The pieces that the HTML report shares. Facts are pairs of a heading and a text. */
Table *report_points(const Curve *curve, bool with_bars);
GPtrArray *report_facts(const Curve *curve);

json_t *report_json(const Assessment *assessment);
json_t *working_set_json(const struct working_set *working_set);
json_t *doubts_json(const Assessment *assessment);
json_t *cache_json(uint64_t size_bytes, unsigned ways, unsigned line_bytes);
json_t *machine_json(const PerfHeader *header);
json_t *labels_json(const PerfHeader *header);
