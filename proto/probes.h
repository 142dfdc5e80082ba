/* The scales on which probes are stored: steps of a load's time, and spans of a round's age. */
#pragma once

#include "proto/stream.h"

/* Changes are looked for over one gap between readings, and over two. */
enum { CHANGE_AGES = 2 };

unsigned step_of_ticks(double ticks);

/* In the middle of the step. */
double ticks_of_step(unsigned step);

/* Where the span ends. Before the first, 0. */
double span_end_ns(int span);

/* Whether its lists are as long as each other, and its numbers within their scales. */
bool probes_are_whole(const Probes *probes);
