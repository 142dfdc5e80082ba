#pragma once

#include "analysis/assess/conclusions.h"

/* Adds what is off in what the target was seen to hold. The assessment has its working set. */
void find_about_occupancy(const Assessment *assessment, Findings *findings);
