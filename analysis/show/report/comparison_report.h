/* A comparison, for people and as JSON. */
#pragma once

#include "analysis/assess/compare/comparison.h"
#include "analysis/show/value.h"
#include "base/printing.h"

void comparison_print(const Comparison *comparison, FILE *out, enum style style);
json_t *comparison_json(const Comparison *comparison);
