#pragma once

#include "analysis/assess/assessment.h"
#include "analysis/assess/compare/change.h"

/* NULL when it has a curve to go by; else the reason, to be freed. */
char *why_unusable(const Assessment *assessment);

/* NULL when the two can be compared; else the reason, to be freed. */
char *why_incomparable(Assessment *const sides[SIDE_COUNT]);

/* The same for the state of the host, which alternation makes no matter. */
char *why_host_differed(Assessment *const sides[SIDE_COUNT]);
