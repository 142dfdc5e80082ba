/* Tells the recording what the target said of its work, and what went wrong in counting it. */
#pragma once

#include "pirate/counters/calls.h"
#include "pirate/run/job.h"

/* Those that are new since the last call. */
void pass_on_names_and_marks(Job *job, const struct progress_counts *seen);

/* When a run is over. */
void report_progress_troubles(const Job *job, bool ended_well);
void report_call_troubles(const Job *job, Calls *calls, double cpu_ns);
