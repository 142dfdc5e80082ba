/* The machine's CPUs and caches, from hwloc. */
#pragma once

#include "base/cpus.h"
#include "proto/stream.h"

/* Zero where it is not known. */
struct geometry {
    uint64_t size_bytes;
    unsigned ways, line_bytes;
};

/* One CPU's surroundings. */
struct neighbourhood {
    struct geometry cache;  /* its last-level cache */
    bool inclusive;         /* that cache keeps a copy of what the private ones hold */
    uint64_t private_bytes; /* its largest cache below that one */
    int speed;              /* the rank of its kind of core; higher is faster */
    cpu_set_t sharing;      /* the CPUs under that cache; its package where none is reported */
    cpu_set_t close;        /* those on its core or its private caches, itself included */
    cpu_set_t core;
};

typedef struct topology Topology;

/* This machine, or the one that HWLOC_XMLFILE or HWLOC_SYNTHETIC describes. */
Topology *topology_load(GError **error);
void topology_free(Topology *topology);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Topology, topology_free)

bool topology_is_this_machine(const Topology *topology);

/* Online, in our cpuset and in our affinity mask. */
const cpu_set_t *topology_available(const Topology *topology);

/* For an available CPU. */
struct neighbourhood topology_around(const Topology *topology, int cpu);

/* Asks for memory on the CPU's own NUMA node, whatever policy we inherited. */
void topology_bind_memory(const Topology *topology, void *memory, size_t bytes, int cpu);

/* The model's name, or NULL. */
const char *topology_cpu_model(const Topology *topology, int cpu);

struct cpu_identity {
    const char *vendor; /* "" when unknown */
    unsigned family, model;
};
struct cpu_identity topology_cpu_identity(const Topology *topology, int cpu);
