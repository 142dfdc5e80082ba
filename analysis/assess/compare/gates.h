/* Each gate looks at one thing that may have got worse, and the gravest outcome stands. */
#pragma once

#include "analysis/assess/compare/conclusions.h"

/* Sets the outcome and the sentence, from the changes and the two assessments. */
void pass_gates(Comparison *comparison, struct comparison_rules rules);

/* Whether slowdowns alone will not do, so that the two need a unit of work in common. */
bool gates_need_costs(Assessment *const sides[SIDE_COUNT], struct comparison_rules rules);
