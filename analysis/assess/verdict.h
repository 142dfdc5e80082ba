#pragma once

#include "analysis/curve/curve.h"

/* A target that uses less CPU time than this has ended before anything could be measured. */
#define INSTANT_CPU_NS 20e6

/* And one that uses less of its time than this is idle. */
#define IDLE_SHARE 0.1

/* Sets the verdict, its sentence and the knee from the points. */
void reach_verdict(Curve *curve);

/* Whether repeats cost so much less than the first run that they did another job, as with make. */
bool later_runs_did_less(const Tally *tally);
