#pragma once

#include "proto/stream.h"

enum { SIMULATED_TABLE_ID, SIMULATED_COLD_ID };

struct simulated_probes {
    Occupancy occupancy;
    Occupancy__Stratum strata[OCCUPANCY_STRATA], *list[OCCUPANCY_STRATA];
    uint32_t ids[OCCUPANCY_STRATA];
    uint64_t hit_bytes[OCCUPANCY_STRATA];
};

/* One sample's, of a target that holds part of its hot memory and none of the cold. The target's
 * false hits are a fifth more common than the controls show. */
Occupancy *simulate_probes(struct simulated_probes *probes, GRand *random, double held_bytes,
                           double hot_bytes, double cold_bytes, double false_hits);
