/* A flat curve is also what a failed measurement looks like. These say what may have flattened it.
 */
#pragma once

#include "analysis/assess/conclusions.h"

/* A curve that shows a slowdown needs no proof that it could show one. */
void find_doubts(const Curve *curve, bool shows_slowdown, Findings *findings);

/* A program that had little left to lose proves nothing by losing no speed. */
void doubt_if_starved(Assessment *assessment);

/* Whether it seems to be slowed, and would have no doubt left once more runs bear that out. */
bool is_about_to_show_a_slowdown(const Assessment *assessment);
