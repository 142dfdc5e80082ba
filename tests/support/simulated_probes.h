/* Probes of an imaginary memory, line by line. Tests of the estimator on real times of loads use
 * the recordings in tests/data. */
#pragma once

#include "pirate/sensor/evidence.h"
#include "pirate/sites/sites.h"

enum { SIMULATED_TABLE_ID, SIMULATED_COLD_ID };

struct simulated_memory {
    double hot_bytes, cold_bytes;
    double held_bytes;   /* of the hot ones */
    double touch_gap_ns; /* between touches of one hot line, on average; they come at random */
    double false_hits;   /* the share of the loads from memory that are as fast as a hit */
    double rounds;
    bool followed;  /* the first round goes on through the long spans */
    bool outside;   /* no line is probed twice */
    bool cyclic;    /* touches come in turn, and not at random */
    double changes; /* lines that are seen to change in a sample, at a touch gap of 1 ms */
    double slope_of_changes;
};

/* One sample's. They last until the evidence is used again. */
Probes *simulate_probes(Evidence *evidence, GRand *random, struct simulated_memory memory);

/* The hot bytes are one site's and the cold ones another's, and so many small blocks of each were
 * sampled. Prefetchers bring in that many cold bytes with each hot one. */
struct simulated_sites {
    double hot_blocks, cold_blocks, prefetched;
};

struct simulated_sites simulate_sampling(GRand *random, double hot_bytes, double cold_bytes);
void name_simulated_sites(Recording *recording, const char *hot_function);
SiteProbes *simulate_site_probes(SiteSums *sums, GRand *random, struct simulated_memory memory,
                                 struct simulated_sites sites);
