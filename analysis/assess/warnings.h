#pragma once

#include "analysis/assess/findings.h"

/* What a reader of the curve should know: an array of struct warning. */
GArray *find_warnings(const Assessment *assessment);
