/* Probes rounds of lines, and comes back to some of them to see which the target has touched. It
 * keeps what that costs the target to a fixed share of its time. */
#pragma once

#include "pirate/sensor/processes.h"

typedef struct rounds Rounds;

/* What a step works with. All of it is borrowed. */
struct round_setting {
    Processes *processes;
    Strata *strata;
    unsigned miss_step;
    double miss_ns, ticks_per_ns;
    bool at_baseline;
};

/* For the caller to add to the evidence. */
struct round_report {
    struct probed_round round; /* its weight is 0 where there is nothing to add */
    int span;                  /* -1 for a first probe */
    double exposure_ns, gone_bytes;
};

Rounds *rounds_new(void);
void rounds_free(Rounds *rounds);

/* When the target can bear a new round, and when an earlier one is to be probed again. */
uint64_t rounds_new_due_ns(const Rounds *rounds);
uint64_t rounds_revisit_due_ns(const Rounds *rounds);

/* Each report lasts until the next call. */
struct round_report rounds_begin(Rounds *rounds, const struct round_setting *setting);
struct round_report rounds_revisit(Rounds *rounds, const struct round_setting *setting);

/* Gives up the rounds that are still in their short spans, or all of them. */
void rounds_drop(Rounds *rounds, bool all);
