#include "tests/support/simulated_probes.h"

enum { ROUNDS = 40 };

static uint32_t count_hits(GRand *random, uint32_t probes, double share)
{
    uint32_t hits = 0;
    for (uint32_t i = 0; i < probes; i++)
        hits += g_rand_double(random) < share;
    return hits;
}

Occupancy *simulate_probes(struct simulated_probes *probes, GRand *random, double held_bytes,
                           double hot_bytes, double cold_bytes, double false_hits)
{
    const double bytes[] = {hot_bytes, cold_bytes}, held[] = {held_bytes / hot_bytes, 0};
    Occupancy *occupancy = &probes->occupancy;
    occupancy__init(occupancy);
    for (size_t i = 0; i < OCCUPANCY_STRATA; i++) {
        Occupancy__Stratum *stratum = probes->list[i] = &probes->strata[i];
        occupancy__stratum__init(stratum);
        FIELD_SET(stratum, probes, ROUNDS << i);
        FIELD_SET(stratum, hits,
                  count_hits(random, stratum->probes, held[i] + (1 - held[i]) * 1.2 * false_hits));
        FIELD_SET(stratum, control_hits, count_hits(random, ROUNDS, false_hits));
        FIELD_SET(stratum, bytes, (uint64_t)bytes[i]);
        FIELD_SET(stratum, hit_bytes,
                  probes->hit_bytes[i] = stratum->bytes * stratum->hits / stratum->probes);
        probes->ids[i] = i;
    }
    occupancy->strata = probes->list;
    occupancy->data_ids = probes->ids;
    occupancy->data_hit_bytes = probes->hit_bytes;
    occupancy->n_strata = occupancy->n_data_ids = occupancy->n_data_hit_bytes = OCCUPANCY_STRATA;
    FIELD_SET(occupancy, controls, ROUNDS);
    FIELD_SET(occupancy, seen_bytes, (uint64_t)(hot_bytes + cold_bytes));
    FIELD_SET(occupancy, resident_bytes, occupancy->seen_bytes);
    return occupancy;
}
