/* The miss curve, for people and as JSON. */
#pragma once

#include "analysis/assess/assessment.h"
#include "analysis/show/table.h"
#include "analysis/show/value.h"

#define PARTS_CAPTION                                                                              \
    "What each part of its memory would miss in those caches, in millions a second:"

/* Both are NULL without a curve. The caption is to be freed. */
char *miss_curve_caption(const Assessment *assessment);
Table *miss_curve_table(const Assessment *assessment, bool by_data);

/* Prints nothing without a curve. */
void miss_curve_print(const Assessment *assessment, bool by_data, FILE *out, enum style style);

/* At sizes that were asked for. Without a curve, they say that there is none. */
void what_if_print(const Assessment *assessment, const uint64_t *sizes, size_t count, FILE *out,
                   enum style style);
json_t *what_if_json(const Assessment *assessment, const uint64_t *sizes, size_t count);

/* The members that it adds to a report. */
json_t *miss_curve_json(const Assessment *assessment);
