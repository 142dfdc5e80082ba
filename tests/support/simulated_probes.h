/* Probes of an imaginary memory, line by line. Tests of the estimator on real times of loads use
 * the recordings in tests/data. */
#pragma once

#include "pirate/sensor/evidence.h"

enum { SIMULATED_TABLE_ID, SIMULATED_COLD_ID };

struct simulated_memory {
    double hot_bytes, cold_bytes;
    double held_bytes;   /* of the hot ones */
    double touch_gap_ns; /* between touches of one hot line, on average; they come at random */
    double false_hits;   /* the share of the loads from memory that are as fast as a hit */
    double rounds;
};

/* One sample's. They last until the evidence is used again. */
Probes *simulate_probes(Evidence *evidence, GRand *random, struct simulated_memory memory);
