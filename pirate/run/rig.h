/* The apparatus: CPUs, pirates, counters and sizes. It serves every run of every command. */
#pragma once

#include "analysis/findings/finding.h"
#include "base/signals.h"
#include "pirate/machine/host.h"
#include "pirate/pressure/bandwidth/bandits.h"
#include "pirate/pressure/cache/pool.h"
#include "pirate/run/settings.h"
#include "pirate/sensor/sensor.h"
#include "target/process/restorer.h"
#include "target/process/target.h"

typedef struct rig {
    const struct settings *settings;
    Topology *topology;
    struct placement placement;
    struct sizes sizes;
    double cpu_quota;

    /* From rig_start on. */
    struct signals signals;
    Restorer *restorer;
    struct pressures pressures;
    struct conditions conditions;
    Pool *pool;                       /* belongs to the pressure on the cache */
    struct bandit_reach bandit_reach; /* with no loop, there are no bandits */
    struct counter_plan plan;
    struct sampling sampling; /* with nothing left to choose */
    uint64_t capacity_bytes, seed;
    enum hypervisor under_hypervisor;
    bool huge_pages, size_in_doubt;
    PerfCtrSample reference;
    uint64_t reference_counts[MAX_COUNTERS];
    GRand *random;
} Rig;

/* Chooses CPUs and sizes, and touches nothing. */
Rig *rig_plan(const struct settings *settings, GError **error);

/* What the user should know of the plan before anything runs. */
Findings *rig_findings(const Rig *rig);

/* Pins this thread to the target's CPU, and starts and tunes the pirates. */
bool rig_start(Rig *rig, GError **error);

/* From now on the conditions include the bandits' top rate, if they can be started. */
void rig_add_bandits(Rig *rig);

/* Of a process that is not pinned, and has the streams and environment of this one. */
struct launch rig_launch(const Rig *rig);

/* NULL, with the reason, where lines cannot be probed. */
Sensor *rig_new_sensor(const Rig *rig, GError **error);
struct way_in rig_way_in(const Rig *rig);

/* For one run, the first pirate takes its steps in the time that it can spare on its way up to
 * largest_bytes. */
void rig_start_sensor(const Rig *rig, Sensor *sensor, struct way_in way, uint64_t largest_bytes);
void rig_stop_sensor(const Rig *rig, Sensor *sensor);

void rig_free(Rig *rig);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rig, rig_free)
