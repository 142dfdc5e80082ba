/* Follows one process tree from cache to cache, and sums what probes find under each. */
#pragma once

#include "pirate/watch/window.h"

typedef struct watch Watch;

/* The topology and the tree must outlive it. The way's CPU is chosen as it goes. */
Watch *watch_new(const Topology *topology, Tree *tree, struct way_in way);

/* Leaves nothing in the processes. */
void watch_free(Watch *watch);

/* Probes once under each cache that the tree is using, and moves the calling thread there. It adds
 * to `rest_ns` how long the tree should then be left alone. */
bool watch_take_turn(Watch *watch, uint64_t *rest_ns, GError **error);

/* Over all its caches; NAN where it is not known. */
struct reading {
    double busy_cpus;
    struct misses held_bytes, misses_per_s;
};

/* The first is since the last call of it, and the second since the start. */
struct reading watch_read_interval(Watch *watch);
struct reading watch_read_total(const Watch *watch);

/* Why a process could not be entered or read, or NULL; to be freed. */
Finding *watch_obstacle(const Watch *watch);
