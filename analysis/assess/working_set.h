#pragma once

#include "analysis/assess/conclusions.h"
#include "base/text.h"

/* For an assessment that has its verdict. */
struct working_set find_working_set(const Assessment *assessment);

/* Each of these withholds the figure. The second is a sure slowdown that the probes do not explain.
 */
bool is_mostly_unseen(const Curve *curve);
bool held_too_little_to_lose(const Curve *curve);

/* Whether it seems to fit and not to slow, but lost enough samples in a row to hide a phase. */
bool may_have_missed_a_phase(const Assessment *assessment);

/* The figure that is stated and judged. A bound from above is the upper end of its interval. */
double working_set_bytes(const struct working_set *working_set);

/* Whether all that it uses was cached at the baseline, or it uses next to nothing. */
bool is_seen_to_fit(const Assessment *assessment);

/* Whether it might run faster with more cache than it was seen to hold. */
bool may_need_more(const Assessment *assessment);

const char *bound_name(enum bound bound); /* "at_most" */

/* "about 2 MiB", "at most 500 KiB", "at least 6 MiB" or "unknown". */
struct short_text working_set_text(const struct working_set *working_set);
