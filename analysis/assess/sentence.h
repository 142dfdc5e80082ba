#pragma once

#include "analysis/assess/findings.h"

/* The verdict and the working set in words, to be freed. The obstacle is NULL for a usable curve.
 */
char *word_verdict(const Assessment *assessment, const char *obstacle);
