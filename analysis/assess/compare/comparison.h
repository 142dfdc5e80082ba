/* Did the candidate come to depend on cache more than the baseline? */
#pragma once

#include "analysis/assess/compare/conclusions.h"

/* Takes over both curves, even when it fails. */
Comparison *compare_curves(Assessment *baseline, Assessment *candidate,
                           struct comparison_rules rules, GError **error);

/* Takes over the curve. */
Comparison *comparison_without_partner(Assessment *assessment, enum side side);

void comparison_free(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)
