#pragma once

#include "analysis/assess/conclusions.h"

/* The verdicts in plain words: an array that owns a paragraph for each. */
GPtrArray *word_verdicts(const Assessment *assessment);
