/* Samples of one kind, summed by condition and by block of sweeps. */
#pragma once

#include "analysis/data/sums.h"
#include "analysis/probes/ages.h"
#include "analysis/probes/changes.h"
#include "analysis/probes/data.h"
#include "analysis/probes/occupancy.h"
#include "analysis/probes/stretches.h"
#include "analysis/probes/touches.h"
#include "analysis/samples/adjacent.h"
#include "analysis/samples/blocks.h"
#include "analysis/samples/evidence.h"
#include "analysis/samples/settling.h"
#include "analysis/samples/work.h"
#include "proto/condition.h"

#include <math.h>

/* A counter's sum, and the exposure (see sample_exposure) of the samples that counted it. */
struct exposed {
    double sum, exposure;
};

struct totals {
    uint64_t samples;
    double exposure, cpu_ns, elapsed_ns, cpu_taken_ns, bandit_bytes, neighbour_cpu_ns;
    double pirate[ROLE_COUNT], pirate_lines;
    struct occupancy_sums occupancy;
    struct touch_sums touches;
    struct change_sums changes;
    DataSums *data; /* NULL without probes */
    struct exposed work[WORK_COUNT];
    struct exposed counters[MAX_COUNTERS];
};

struct condition_tally {
    struct condition condition;
    uint64_t rejected;
    unsigned neighbour_status;   /* 0 unless it failed */
    double probes, cached_bytes; /* the second is summed over probes */
    struct totals start_up, later;
    double age_exposure[AGE_SPANS]; /* its part of that in the series' ages */
};

/* What shows in more than this share of the samples is no accident. */
#define PERSISTENT_SHARE 0.2

/* A table this sparse finds a condition at the first try. */
enum { CONDITION_SLOTS = 4 * MAX_CONDITIONS };

/* Visits and whole runs are two series: they share neither conditions nor blocks. */
struct series {
    bool whole_runs;
    size_t conditions;    /* index 0 is the baseline, whether or not it was measured */
    size_t sizes, others; /* among the rest */
    struct condition_tally *at[MAX_CONDITIONS];
    size_t baseline_of[MAX_CONDITIONS]; /* the index of the one that each is set against */
    uint16_t index_by_hash[CONDITION_SLOTS];
    uint64_t samples, faults[FINDING_KINDS], multiplexed;
    double cpu_ns, kernel_ns;
    uint64_t thread_counts, several_busy; /* looks at its threads, and what they found */
    uint64_t waits;                       /* samples in which threads waited inside regions */
    struct cpu_checks {
        double made, apart;
    } * other_cpus; /* for each of the target's after the first; NULL where none was checked */
    struct work_census census[WORK_COUNT];
    double cost;                     /* of all samples, inside the scope's region */
    double cost_at_work[WORK_COUNT]; /* of those that had some of that work */
    struct cell start_up[WORK_COUNT], later[WORK_COUNT];
    uint64_t without_figure;
    double least_figure, most_figure; /* that its runs printed; NAN for none */
    /* These four are large, and NULL once the workings are dropped. */
    struct blocks *blocks; /* by kind of work */
    struct blocks *course; /* likewise, with a block for each sample, start-up included */
    struct blocks *spared; /* of whole runs: the cost that was spent out of the pressure's reach */
    struct settling_test *settling;  /* of visits, by kind of work */
    bool baseline_counted[WORK_RUN]; /* the latest visit was a baseline that went into it */
    struct adjacent_visits adjacent[WORK_RUN]; /* by kind of work; dropped with the workings */
    struct occupancy_sums lingering; /* what the target held after a long stay at the baseline */
    struct stretches stretches;
    struct ages ages;
    uint32_t runs, latest_run;
    uint64_t latest_end_ns; /* of the latest sample */
    uint64_t sweep_key;     /* of the sweep that the last block is open for */
};

struct series *series_new(bool whole_runs);
void series_free(struct series *series);

/* Frees what only adding to it, estimating and assessing need. */
void series_drop_workings(struct series *series);

static inline bool regions_share_their_cost(const struct series *series)
{
    return (double)series->waits > PERSISTENT_SHARE * (double)series->faults[FINDING_NONE];
}

/* A table's heading may change its unit by a thousand. A jump that is nearer to that than to no
 * change at all is taken for one. */
static inline bool may_be_of_other_units(double figure, double other)
{
    return fabs(log(figure / other)) > log(1000) / 2;
}

/* Of a condition that it has. */
const struct condition_tally *series_at(const struct series *series, struct condition condition);

/* False past the limit on conditions. */
bool series_add(struct series *series, const PerfHeader *header, const struct work_scope *scope,
                const PerfCtrDump *frame, uint32_t sweep);

/* The baseline after a long stay, which gives no point of its own. */
void series_add_linger(struct series *series, const struct work_scope *scope,
                       const PerfCtrDump *frame);

/* What the pirates held of a size; NAN where they could not tell. */
static inline double held_bytes_at(const PerfHeader *header, const struct condition_tally *at)
{
    return at->probes > 0
               ? held_of_cached(header, at->cached_bytes / at->probes, (double)at->condition.level)
               : NAN;
}

/* Start-up is left out, unless there was nothing else. */
static inline const struct totals *telling_totals(const struct condition_tally *at)
{
    return at->later.samples ? &at->later : &at->start_up;
}
