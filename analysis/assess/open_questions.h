/* What a sound measurement left open, and the command that would settle it. */
#pragma once

#include "analysis/assess/conclusions.h"

/* The size whose interval reaches to both sides of 5%, where nothing graver keeps the verdict open;
 * else NULL. */
const struct point *point_in_between(const Assessment *assessment);

/* What follows "a sure verdict" where the first that is in between is not the one on cache. */
char *name_open_verdict(const Assessment *assessment);

/* Whether memory traffic could explain its slowdown, and no bandit has put that to the test. */
bool cause_needs_bandits(const Assessment *assessment);

/* For an assessment that has its verdict. */
void find_open_questions(Assessment *assessment);
