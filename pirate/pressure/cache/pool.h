/* The pirates together, as the sampler sees them from the target's CPU. */
#pragma once

#include "pirate/machine/placement.h"
#include "pirate/pressure/cache/pirate.h"

struct inspection {
    unsigned probes, hits;
    uint64_t walked_bytes;
    unsigned checked;   /* pirates of which the next two could be told */
    unsigned apart;     /* are under another physical cache */
    unsigned same_core; /* are on a hyperthread of this core */
};

/* Since the pirate began. */
struct pirate_effort {
    uint64_t cpu_ns, stalled_ns, lines;
    uint64_t lent_ns; /* to its side task, which may spend it in other processes */
};

typedef struct pool Pool;

/* They start on warm_bytes at once, so that their pages are in place when they are needed. */
Pool *pool_start(const Topology *topology, const struct placement *placement, uint64_t warm_bytes,
                 const struct load_timer *timer, enum load_timing timing, GError **error);
void pool_stop(Pool *pool);

size_t pool_size(const Pool *pool);
pid_t pool_thread(const Pool *pool, size_t pirate);
const struct latency *pool_latency(const Pool *pool);
struct pirate_effort pool_effort(const Pool *pool, size_t pirate);
bool pool_has_huge_pages(const Pool *pool);

void pool_use_kernel(Pool *pool, const struct kernel *kernel);
const struct kernel *pool_kernel(const Pool *pool);

/* Unless it is given one to keep to, or cannot tell what it holds, its loop is chosen for it. */
void pool_keep_to_kernel(Pool *pool, const struct kernel *kernel);
bool pool_changes_kernel(const Pool *pool);

/* What they occupy from now on when they are asked for nothing. */
void pool_set_baseline(Pool *pool, uint64_t bytes);
uint64_t pool_baseline_bytes(const Pool *pool);

/* While they are quiet, to be asked for nothing is to occupy nothing. */
void pool_set_quiet(Pool *pool, bool quiet);

/* Occupies so much of the shared cache, and wakes the pirates if they are parked. */
void pool_take(Pool *pool, uint64_t bytes);
void pool_park(Pool *pool);

/* Lends their threads to another kind of pressure, which needs that share of their time; NULL takes
 * them back. They are off the old duty once they have answered an inspection. */
void pool_assign(Pool *pool, const struct duty *duty, double load);
bool pool_is_asleep(const Pool *pool);

/* Gives the first pirate a side task, or takes it away. It gets the time that the pirates can spare
 * on their way up to largest_bytes. */
void pool_set_side_task(Pool *pool, struct side_task side_task, uint64_t largest_bytes);

/* What they hold now, and where they are. */
struct inspection pool_inspect(Pool *pool);

/* The same, as another CPU sees them. It moves the caller there and back. */
struct inspection pool_inspect_from(Pool *pool, int cpu);

/* Whether an inspection found them where they should be. */
bool pool_in_place(const Pool *pool, const struct inspection *inspection);

/* From now on, a pirate on the target's core is in place. */
void pool_accept_sibling(Pool *pool);

/* Parks and wakes them until the host puts them beside this CPU, or the time is spent. They go on
 * at the size that they had. Returns the last inspection. */
struct inspection pool_reunite(Pool *pool, uint64_t budget_ns);
