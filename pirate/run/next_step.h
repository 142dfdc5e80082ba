/* What the driver does next, as a pure function of the runs so far. In a turn, each job runs once.
 */
#pragma once

#include "pirate/run/repeats.h"
#include "pirate/run/settings.h"

enum { MAX_JOBS = 16, CONTROL_TURNS = 6 };

/* What the runs of one job have shown. */
struct standing {
    struct behaviour behaviour; /* of its latest run */
    bool needs_whole_runs;      /* by its sweeping runs */
    bool needs_samples;         /* and nothing else, for a verdict */
    bool needs_clock_test;      /* of its whole runs */
    bool awaits_bandits;        /* which were added for an open cause, and have no slowdown yet */
    bool sure, tight;
    bool runs_differ; /* so much that more of them would not help */
};

struct history {
    const struct settings *settings;
    size_t jobs;
    struct standing of[MAX_JOBS];
    bool answered;                /* the question that several jobs are run for */
    unsigned most_sweeping_turns; /* that are spent on it; 0 for no limit */
    bool may_repeat;              /* the user said so, when asked */
    bool stopped, declined_repeats, declined_controls;
    unsigned warm_ups, measured_turns, controls;
    double spent_ns; /* since the first measured run began */
    double turn_ns;  /* how long one takes, lately */

    bool nothing_left;   /* to set against the baseline */
    size_t round_length; /* of whole runs; 0 until they are planned */
    unsigned rounds, place_in_round, tries, rejected_in_a_row;
};

struct step {
    enum {
        STEP_END,
        STEP_WARM_UP,
        STEP_SWEEP,
        STEP_PLAN_WHOLE_RUNS,
        STEP_WHOLE_RUN, /* the one at place_in_round */
        STEP_DECLINE_REPEATS,
        STEP_CONTROL,
        STEP_DECLINE_CONTROLS,
    } kind;
    size_t job;         /* that is declined, */
    const char *reason; /* and why */
};

struct step next_step(const struct history *history);

/* Adds a step that was taken. `rejected`: the evidence of a whole run in it was poor. */
void history_add(struct history *history, struct step step, double took_ns, bool rejected);

/* How many more measured turns are allowed. */
size_t turns_left(const struct history *history);

/* Whether whole runs are wanted, and fewer turns than these would fit. */
bool lacks_time_for_whole_runs(const struct history *history, size_t turns);

/* Once the answer is sure, the shape of the curve is worth only part of the budget. */
bool has_had_time_for_the_curve(double spent_ns, const struct settings *settings);

/* Whether the user asked for more than one run, or it is the tool's own idea. */
bool repeats_were_asked_for(const struct settings *settings);

/* Marks the jobs whose sweeping runs leave whole runs as the way to an answer. */
void choose_whole_runs(struct history *history, Assessment *const *jobs, bool pace_serves);
