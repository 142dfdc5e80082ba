/* Everything that the analysis keeps of a recording, gathered in one pass and in bounded memory.
 * The recorder feeds one as it goes; a reader feeds one from a file. */
#pragma once

#include "analysis/data/site.h"
#include "analysis/samples/series.h"

struct log_options;

struct analysis_options {
    const char *work;   /* as given to --work; NULL for what the recorder was told */
    const char *region; /* NULL for all regions, or the whole program when it has none */
    const struct log_options *logs; /* NULL, or with no logs, for the requests that were stored */
    bool is_compared;               /* with another program, so that its work must suit both */
    bool is_under_way;              /* it is still being recorded, so it has no end yet */
};

typedef struct tally {
    PerfHeader *header;
    char *work_text, *region_name;
    struct work_request work;
    struct work_scope scope;
    struct series *visits, *whole_runs;

    double program_cost[2]; /* of visits and of whole runs, inside regions or not */
    uint64_t measurements, lingers_used, marks, peak_rss_bytes, settle_ns;
    struct occupancy_controls occupancy;
    GPtrArray *progress_names, *region_names; /* by id; valid UTF-8, NULL for an id not named */
    GArray *data_parts;                       /* struct data_part */
    GArray *sites;                            /* struct site */
    GPtrArray *runs;                          /* Run */
    GPtrArray *notices;                       /* Notice */
    bool is_compared, is_under_way, figure_has_unit, ended;
    End end;

    /* The original tool numbers no sweeps; one ends when its first size comes again. */
    uint32_t original_first_size, original_sweep;
} Tally;

Tally *tally_new(const PerfHeader *header, const struct analysis_options *options, GError **error);
void tally_free(Tally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tally, tally_free)

/* Fails only past the limit on sizes. */
bool tally_add(Tally *tally, const PerfCtrDump *frame, GError **error);

/* Forgets the samples so far, and keeps the names. */
void tally_restart(Tally *tally);

/* The best allowed source that has given steady work over the visits so far, or WORK_NONE. */
enum work tally_steady_work(const Tally *tally);

/* Whether the curve could come to rest on changes, as far as is known yet. */
bool tally_may_go_by_changes(const Tally *tally);

/* The sources that the request allows, best first; returns how many. */
size_t tally_candidates(const Tally *tally, enum work candidates[WORK_COUNT]);

/* Whether the visits so far settled, by that source of work. */
enum settling tally_settling(const Tally *tally, enum work kind);

bool run_was_measured(const Run *run);

/* Whether repeats cost so much less than the first run that they did another job, as with make. */
bool later_runs_did_less(const Tally *tally);

/* The share of the CPUs' time that the host took between two of its states, so far apart. */
double stolen_share(const PerfHeader *header, const HostState *before, const HostState *after,
                    double span_ns);

static inline double cpus_measuring(const PerfHeader *header)
{
    return (double)(header->t_setup->n_cpus + header->p_setup->n_cpu);
}
