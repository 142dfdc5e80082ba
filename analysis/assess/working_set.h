#pragma once

#include "analysis/assess/findings.h"
#include "base/text.h"

/* For an assessment that has its verdict. */
struct working_set find_working_set(const Assessment *assessment);

/* Whether, at the baseline that the curve must have, the memory in which hits fell was nearly all
 * cached. One that has outgrown the cache has a little of much. */
bool held_all_that_it_used(const Curve *curve);

const char *bound_name(enum bound bound); /* "at_most" */

/* "about 2 MiB", "at most 500 KiB", "at least 6 MiB" or "unknown". */
struct short_text working_set_text(const struct working_set *working_set);
