/* Reads the program's own figure from a run's output. */
#pragma once

#include "pirate/run/job.h"

/* Gives the frame its figure, or says why the run has none; the frame is NULL for a run that is
 * only a trial of the pattern. Returns whether all was well. */
bool read_run_figure(Job *job, const char *run_name, PerfCtrDump *frame);
