/* Each program beside each, for people and as JSON. */
#pragma once

#include "analysis/assess/pairs.h"
#include "analysis/show/value.h"
#include "base/printing.h"

void pairs_print(const struct pairs *pairs, FILE *out, enum style style);
json_t *pairs_json(const struct pairs *pairs);
