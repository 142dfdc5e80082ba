#pragma once

#include "analysis/assess/findings.h"

/* The verdicts in plain words: an array that owns a paragraph for each. `obstacle` is why there is
 * no trusted slowdown, or NULL. */
GPtrArray *word_verdicts(const Assessment *assessment, const char *obstacle);
