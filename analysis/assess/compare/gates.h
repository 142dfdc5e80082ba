/* Each gate looks at one thing that may have got worse, and the gravest outcome stands. */
#pragma once

#include "analysis/assess/compare/conclusions.h"

/* Sets the outcome and the sentence, from the changes and the two assessments. */
void pass_gates(Comparison *comparison, struct comparison_rules rules);

/* Whether they can go by pace, which gives no costs in one unit, and may overstate. */
bool pace_serves_gates(Assessment *const sides[SIDE_COUNT], struct comparison_rules rules);
