/* Takes jobs through all their runs. Several take turns, so that drift falls on all of them. */
#pragma once

#include "pirate/run/job.h"

/* Enough for the spread between runs, which a comparison goes by. */
enum { TURNS_TO_COMPARE = 10 };

/* What several jobs are run for. With none, they run as long as the settings allow. */
struct question {
    bool (*is_answered)(char *const *recordings, const void *context);
    const void *context;
    unsigned most_sweeping_turns; /* 0 for as many as the budget allows */
    /* Whether pace can answer it, by their runs so far; NULL for never. */
    bool (*pace_serves)(Assessment *const *jobs, const void *context);
    /* How many in all would answer it: NAN once it is, and infinite where more would not help. */
    double (*deciding_turns)(char *const *recordings, const void *context);
};

/* They are MAX_JOBS at most, and share one rig. When one stops, so do the others. */
void drive_jobs(Job *const *jobs, size_t count, struct question question);
