/* Recordings of an imaginary program whose true curve is known. */
#pragma once

#include "analysis/assess/assessment.h"
#include "pirate/recording/recording.h"

enum { SIMULATED_SIZES = 5, SIMULATED_STEP_BYTES = 2 << 20 };

/* Slowdown rises evenly from 1 at the baseline to `slowdown` at the largest size. Zero is a sound
 * default for every member. */
struct simulation {
    double seed, sweeps, runs, sizes;
    double slowdown;
    double noise, drift;                  /* of each sample, and slow, in log cost */
    double lasting_noise, lasting_sweeps; /* in the log of the slowdown itself, around the truth */
    double outliers;                      /* the share of samples with a stall or a burst */
    double phase_sweeps;                  /* about how long each of two alternating phases lasts */
    double other_slowdown;                /* of the second phase */
    double apart; /* the share of samples with the CPUs under different caches */
    double most_held_bytes, cache_bytes, rss_bytes, load, load_rise, cost_ns;
    double untimed, silent_after, settling_grows_at, failed;
    double by_cpi, never_waits; /* the pirate's CPI is all the evidence; its kernel prefetches */
    double queued_threads;      /* that wait inside regions */
    double lost_size;           /* whose samples are rejected after the first few */
    double unsettled;           /* cost follows the size before */
    double whole_runs, by_io, start_up_read, bursts, hardware, functions, regions;

    /* One phase, by shares of the job's work: how much it slows, and its cost over the rest's. */
    double burst_at, burst_share, burst_slowdown, burst_cost;
    double unwatched; /* the largest size gets no more visits than the others */

    double no_clock_test, tied_to_clock; /* the second is a share of the work */
    double hungry_from;   /* the sweep before which it holds a tenth of its working set */
    double silent_thread; /* busy beside the one that works, and loses half of the working set */
    double interrupted, outside_regions; /* the second is a share of the time */
    double figure, figures_lost; /* whole runs print a rate; the share of them that do not */
    double figure_unit_step;     /* from this rate up, it is printed in thousands */

    /* With a working set, samples have probes. It loses a tenth of it for each 0.2 of slowdown. */
    double working_set, cold_bytes, false_hits, uncached_share;
    double allocations, prefetched; /* see struct simulated_sites */
    double keeps_cache;  /* though it slows */
    double touch_gap_ns; /* between touches of one line, at the baseline */
    double kernel_share;

    /* Slowdowns beside the bandits' top rate of 10 GB/s, and beside `./loud`; `./quiet` has none.
     */
    double bandit, neighbour, no_sizes;
    double bandit_evicts, neighbour_idles, neighbour_fails;
    double spared; /* the share of whole runs that spend up to half of their work out of reach */
    double size_in_doubt;
    double cpus, last_cpu_apart; /* of the target; the share of its checks that fail */
    /* Between runs, in log slowdown. */
    double run_noise, run_drift, run_trend, second_place;
    double side; /* 1 or 2: made in turns with the other side, which has the same host_seed */
    double host_seed, first_run;

    const char *command, *label, *mark;
};

/* Fills truth, by size, if it is not NULL. */
void simulate_to_file(const struct simulation *simulation, const char *path, double *truth);

/* The same, a run at a time. */
typedef struct world World;
World *world_new(const struct simulation *simulation, const char *path);
Recording *world_recording(const World *world);
void world_sweep(World *world);
void world_run_whole(World *world, struct condition condition, uint32_t round);
void world_free(World *world);

/* What the target holds at that slowdown. */
double simulated_held_bytes(const struct simulation *simulation, double slowdown);

Curve *simulate_curve(const struct simulation *simulation, double *truth);
Assessment *simulate_assessment(const struct simulation *simulation);
