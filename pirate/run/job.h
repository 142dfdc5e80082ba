/* One command, or one attached process, and what lasts from one of its runs to the next. */
#pragma once

#include "analysis/assess/assessment.h"
#include "pirate/figures/capture.h"
#include "pirate/run/repeats.h"
#include "pirate/run/rig.h"
#include "pirate/sample/sweep.h"
#include "target/process/input.h"

enum { EXIT_OWN_ERROR = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

typedef struct job {
    Rig *rig;
    const struct settings *settings; /* the rig's, but for its own hooks and labels */
    char *const *argv;               /* NULL when attached */
    Recording *recording;

    struct progress_relay relay;
    Symbols *symbols;
    FunctionSamples *functions; /* NULL without --functions */
    Sensor *sensor;             /* NULL where its lines are not probed */
    Sites *sites;               /* NULL without --allocations */
    Target *service;            /* with --client, which is what each run is then of */
    Input *input;
    char *preloads; /* for LD_PRELOAD; NULL when attached */
    struct schedule schedule;

    Capture *captures[2];   /* of the latest run's output and errors, where they are read */
    GRegex *figure_pattern; /* NULL unless its own figure is the work */
    unsigned figures_read, figures_missed;
    bool figure_is_time;

    unsigned runs; /* of every kind, so far */
    bool is_alone; /* so that its sizes need match no other job's */
    bool stopped;  /* no run may follow */
    End__Cause cause;
    int status;    /* for the recorder to exit with */
    GError *error; /* of our own, which stopped it */
} Job;

Job *job_open(Rig *rig, const struct settings *settings, char *const *argv, const char *output,
              GError **error);

/* Whether a run has read input that the next one cannot read again. */
bool job_read_pipe(const Job *job);

/* Sets the sweeps to come by the answer so far, and shows that answer. */
void job_steer(Job *job, const Assessment *so_far);

/* Whether bandits have joined for an open cause, and have yet to give a slowdown. */
bool job_awaits_bandits(const Job *job, const Assessment *so_far);

/* For waiting beside its command or one of its hooks, with no deadline. */
struct waiter job_waiter(const Job *job, Target *target);

/* Keeps the first cause. */
void job_stop(Job *job, End__Cause cause, int status);

/* Stops it for an error of our own, which it takes over. */
void job_fail(Job *job, GError *error, int status);

/* The text of the notice that says why it stopped; NULL for none. */
const char *job_last_notice(const Job *job);

/* Writes the last frame. */
void job_close(Job *job);
void job_free(Job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_free)

/* Tells the user what is going on, unless -q. */
void job_say(const Job *job, const char *format, ...) G_GNUC_PRINTF(2, 3);
