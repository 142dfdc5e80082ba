/* Where the target and the pirates run. */
#pragma once

#include "pirate/machine/topology.h"

struct placement_request {
    cpu_set_t target, pirates; /* empty to choose */
    size_t pirate_count;       /* 0 to choose */
    bool allow_sibling;
    bool all_cpus;            /* the target gets every CPU that is left under its cache */
    struct geometry geometry; /* overrides */
    double cpu_quota;         /* 0 for none */
};

struct placement {
    cpu_set_t target, pirates, client;
    struct geometry cache;
    uint64_t private_bytes; /* of one pirate's largest private cache */
    uint64_t extra_bytes;   /* that the pirates walk, together, beside each request */
    bool sibling;
    bool mixed_cores;     /* the target's are of more than one kind */
    bool size_is_generic; /* the cache is one that a hypervisor makes up */
};

/* Chooses the target's CPU, and with it the cache. `within` limits the choice, or is NULL. */
bool place_target(const Topology *topology, const struct placement_request *request,
                  const cpu_set_t *within, struct placement *placement, GError **error);

/* Then as many pirates as it takes to hold so much. */
bool place_pirates(const Topology *topology, const struct placement_request *request,
                   uint64_t largest_bytes, struct placement *placement, GError **error);

/* Under another cache if there is one, else on cores of its own, else on the target's CPUs: on a
 * pirate's it would spoil every sample. With `shares_room`, it leaves half of those cores. */
void place_client(const Topology *topology, bool shares_room, struct placement *placement);

/* Gives the target every other CPU of `within` under its cache, and of its kind, that is clear of
 * the pirates and the client. */
void widen_target(const Topology *topology, const cpu_set_t *within, struct placement *placement);

/* Clearly more than the cache is said to hold. */
static inline uint64_t most_to_try(const struct placement *placement)
{
    return placement->cache.size_bytes / 4 * 5;
}
