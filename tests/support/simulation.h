/* Recordings of an imaginary program whose true curve is known. */
#pragma once

#include "analysis/assess/assessment.h"
#include "pirate/recording/recording.h"

enum { SIMULATED_SIZES = 5, SIMULATED_STEP_BYTES = 2 << 20 };

/* Zero is a sound default for every member, so a test names only what it is about. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): grouped for the reader */
struct simulation {
    /* The measurement. */
    unsigned seed;
    unsigned sweeps, runs, sizes; /* 50 in a run, 1, and SIMULATED_SIZES with the baseline */
    bool whole_runs;              /* in place of visits, so that a sweep is a round */
    bool no_sizes, no_clock_test;
    bool unwatched; /* the largest size gets no more visits than the others */
    bool hardware, functions, regions, allocations; /* counters, and what else is recorded */
    unsigned settling_grows_at;                     /* a sweep */
    bool failed, interrupted, attached;
    const char *command, *label, *mark;

    /* The program. Its slowdown rises evenly from 1 at the baseline to this at the largest size. */
    double slowdown;
    double cost_ns; /* of a unit of work */
    double rss_bytes;
    double kernel_share; /* of its time */
    unsigned cpus;
    double unsettled; /* how strongly its cost follows the size before */

    /* Its work, which is progress points unless it is bytes or a printed rate. */
    bool by_io, bursts;
    unsigned start_up_read;      /* sweeps in which it reads its input in bulk */
    unsigned silent_after;       /* the sweep from which it shows none */
    double faults, timed_faults; /* page faults for a unit of work, and by a timer in each visit */
    double tied_to_clock;        /* a share of it */
    double outside_regions;      /* a share of its time */
    double queued_threads;       /* that wait inside regions */
    bool silent_thread;      /* busy beside the one that works, and loses half of the working set */
    double figure;           /* the rate that a whole run prints */
    double figures_lost;     /* the share of runs that do not */
    double figure_unit_step; /* from this rate up, it is printed in thousands */

    /* Its phases: two that alternate, or one short burst, placed by shares of the job's work. */
    double phase_sweeps, other_slowdown;
    double burst_at, burst_share, burst_slowdown;
    bool burst_unprobed;
    double burst_cost; /* of a unit, over the rest's */

    /* Its memory, which is probed if it has a working set. It loses a tenth of that for each 0.2 of
     * slowdown. */
    double working_set, cold_bytes;
    double uncached_share;         /* of the working set, at the baseline */
    double false_hits, prefetched; /* see simulated_probes.h */
    double touch_gap_ns;           /* between touches of one line, at the baseline */
    double pace_excess; /* by this share, the log of its slowdown reads high by touches */
    double changes, slope_of_changes; /* see simulated_probes.h */
    bool followed, cyclic;            /* see simulated_probes.h */
    bool outside;                     /* no line is probed twice, so there are no misses or pace */
    bool keeps_cache;                 /* though it slows */
    unsigned hungry_from; /* the sweep before which it holds a tenth of its working set */

    /* Its slowdowns beside the bandits' top rate of 10 GB/s, and beside `./loud`; `./quiet` costs
     * it nothing. */
    double bandit, neighbour;
    double traffic_cost; /* the share that the pirates' traffic adds, with `baseline_bytes` */
    bool bandit_unasked, bandit_evicts, neighbour_idles;
    bool pressure_slows_core; /* by as much as it slows the program */
    unsigned neighbour_fails; /* from that sweep on */

    /* The pirates. */
    double cache_bytes, most_held_bytes, baseline_bytes;
    bool size_in_doubt, untimed, sibling;
    bool by_cpi, never_waits; /* their CPI is all the evidence; their loop only prefetches */
    double lost_size;         /* whose samples are rejected after the first few */
    double apart;             /* the share of samples with the CPUs under different caches */
    unsigned apart_from, apart_until; /* sweeps between which they are apart throughout */
    unsigned runs_apart;              /* so many runs at the start have them apart throughout */
    double last_cpu_apart;            /* the same, for the checks of the target's last CPU */
    double spared; /* the share of whole runs that spend up to half of their work out of reach */

    /* The host, within a run. */
    double noise, drift;                  /* of each sample, and slow, in log cost */
    double lasting_noise, lasting_sweeps; /* in the log of the slowdown itself, around the truth */
    double outliers;                      /* the share of samples with a stall or a burst */
    double jumps; /* the chance at each visit that all costs go up threefold, or back */
    double load, load_rise;
    double target_throttled_ns;
    double core_noise; /* of each sample, in the log of the ticks that its core takes */
    double core_slope; /* of log cost against that */

    /* The host, between runs, in log slowdown. */
    double run_noise, run_drift, run_trend, second_place;
    unsigned side; /* 1 or 2: made in turns with the other side, which has the same host_seed */
    unsigned host_seed, first_run;
};

/* Fills truth, by size, if it is not NULL. */
void simulate_to_file(const struct simulation *simulation, const char *path, double *truth);

/* The same, a run at a time. */
typedef struct world World;
World *world_new(const struct simulation *simulation, const char *path);
Recording *world_recording(const World *world);
void world_add_bandits(World *world); /* that cost it nothing */
void world_sweep(World *world);
void world_run_whole(World *world, struct condition condition, uint32_t round);
void world_free(World *world);

/* What the target holds at that slowdown. */
double simulated_held_bytes(const struct simulation *simulation, double slowdown);

Curve *simulate_curve(const struct simulation *simulation, double *truth);
Assessment *simulate_assessment(const struct simulation *simulation);
