/* Reads the program's own figure from a run's output, or looks there for one. */
#pragma once

#include "pirate/run/job.h"

/* Whether the next run's output must be kept. */
bool job_reads_output(const Job *job);

/* Gives the frame its figure, or says why the run has none; the frame is NULL for a run that is
 * only a trial of the pattern. Returns whether all was well. */
bool read_run_figure(Job *job, const char *run_name, PerfCtrDump *frame);

void note_printed_numbers(Job *job, struct condition condition);
