/* Where a process that is not pinned runs, and from where it can be probed. */
#pragma once

#include "pirate/machine/topology.h"
#include "target/process/tree.h"

/* The CPUs on which its threads run or wait to. If all are asleep, the one that it last used. Of
 * very many threads, each call looks at others; `turn` keeps track of that. */
cpu_set_t cpus_of_tree(const Tree *tree, size_t *turn);

/* A CPU under the same cache as `cpu` and on another core; one that is clear of the busy ones if
 * there is any. It keeps to `preferred` where that is as good. -1 for none. */
int cpu_to_probe_from(const Topology *topology, int cpu, const cpu_set_t *busy, int preferred);
