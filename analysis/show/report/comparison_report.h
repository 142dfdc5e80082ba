/* A comparison, for people and as JSON. */
#pragma once

#include "analysis/assess/compare/comparison.h"
#include "analysis/show/value.h"

enum comparison_style { STYLE_PLAIN, STYLE_COLOUR, STYLE_MARKDOWN };
void comparison_print(const Comparison *comparison, FILE *out, enum comparison_style style);
json_t *comparison_json(const Comparison *comparison);
