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

typedef struct crew Crew;

/* They start on warm_bytes at once, so that their pages are in place when they are needed. */
Crew *crew_start(const Topology *topology, const struct placement *placement, uint64_t warm_bytes,
                 const struct load_timer *timer, enum load_timing timing, GError **error);
void crew_stop(Crew *crew);

size_t crew_size(const Crew *crew);
pid_t crew_thread(const Crew *crew, size_t pirate);
const struct latency *crew_latency(const Crew *crew);
struct pirate_effort crew_effort(const Crew *crew, size_t pirate);
bool crew_has_huge_pages(const Crew *crew);

void crew_use_kernel(Crew *crew, const struct kernel *kernel);
const struct kernel *crew_kernel(const Crew *crew);

/* Unless it is given one to keep to, or cannot tell what it holds, its loop is chosen for it. */
void crew_keep_to_kernel(Crew *crew, const struct kernel *kernel);
bool crew_changes_kernel(const Crew *crew);

/* Occupies so much of the shared cache, and wakes the pirates if they are parked. */
void crew_take(Crew *crew, uint64_t bytes);
void crew_park(Crew *crew);

/* Lends their threads to another kind of pressure, which needs that share of their time; NULL takes
 * them back. They are off the old duty once they have answered an inspection. */
void crew_assign(Crew *crew, const struct duty *duty, double load);
bool crew_is_asleep(const Crew *crew);

/* Gives the first pirate a side task, or takes it away. It gets the time that the pirates can spare
 * on their way up to largest_bytes. */
void crew_set_side_task(Crew *crew, struct side_task side_task, uint64_t largest_bytes);

/* What they hold now, and where they are. */
struct inspection crew_inspect(Crew *crew);

/* The same, as another CPU sees them. It moves the caller there and back. */
struct inspection crew_inspect_from(Crew *crew, int cpu);

/* Whether an inspection found them where they should be. */
bool crew_in_place(const Crew *crew, const struct inspection *inspection);

/* From now on, a pirate on the target's core is in place. */
void crew_accept_sibling(Crew *crew);

/* Parks and wakes them until the host puts them beside this CPU, or the time is spent. They go on
 * at the size that they had. Returns the last inspection. */
struct inspection crew_reunite(Crew *crew, uint64_t budget_ns);
