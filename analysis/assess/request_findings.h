#pragma once

#include "analysis/curve/curve.h"

/* Adds what is off in the log of requests. It comes before the verdict, so these may be doubts. */
void find_about_requests(const Curve *curve, Findings *findings);

/* A new finding, for a response that has none. */
Finding *why_no_p99(const struct response *response);
