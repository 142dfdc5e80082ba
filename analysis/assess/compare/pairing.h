/* Finds which recording in one folder goes with which in another. */
#pragma once

#include "analysis/assess/compare/comparison.h"

/* Two files, or two folders of them. An array that owns its comparisons. */
GPtrArray *compare_paths(const char *baseline, const char *candidate,
                         const struct analysis_options *options, struct comparison_rules rules,
                         GError **error);
