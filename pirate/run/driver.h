/* Takes jobs through all their runs. Several take turns, so that drift falls on all of them. */
#pragma once

#include "analysis/assess/compare/conclusions.h"
#include "pirate/run/job.h"

/* What would answer a question that is still open. */
struct prospect {
    double turns; /* in all; NAN where it is answered, or more would not help */
    bool needs_whole_runs;
};

/* What several jobs are run for. With none, they run as long as the settings allow. */
struct question {
    bool (*is_answered)(char *const *recordings, const void *context);
    const void *context;
    unsigned most_sweeping_turns; /* 0 for as many as the budget allows */
    /* Whether pace can answer it, by their runs so far; NULL for never. */
    bool (*pace_serves)(Assessment *const *jobs, const void *context);
    struct prospect (*prospect)(char *const *recordings, const void *context);
};

/* They are MAX_JOBS at most, and share one rig. When one stops, so do the others. */
void drive_jobs(Job *const *jobs, size_t count, struct question question);
