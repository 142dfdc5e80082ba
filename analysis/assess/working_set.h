#pragma once

#include "analysis/assess/findings.h"
#include "base/text.h"

/* For an assessment that has its verdict. */
struct working_set find_working_set(const Assessment *assessment);

const char *bound_name(enum bound bound); /* "at_most" */

/* "about 2 MiB", "at most 500 KiB", "at least 6 MiB" or "unknown". */
struct short_text working_set_text(const struct working_set *working_set);
