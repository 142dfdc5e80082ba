/* Reads everything at both ends of a window, and makes a frame of the difference. */
#pragma once

#include "pirate/counters/backend.h"
#include "pirate/pressure/pressure.h"
#include "pirate/sample/function_samples.h"
#include "pirate/sample/progress_relay.h"
#include "pirate/sensor/sensor.h"
#include "pirate/sites/sites.h"
#include "target/process/target.h"

/* All of it is borrowed. */
struct sampler_sources {
    Target *target;
    const cpu_set_t *cpus; /* the target's */
    const struct counter_plan *plan;
    uint64_t instructions_per_sample; /* 0 to sample by time */
    const struct pressures *pressures;
    struct progress_relay *relay;
    Symbols *symbols;
    FunctionSamples *functions;   /* NULL without --functions */
    const char *counted_function; /* NULL unless its calls are the work */
    Sensor *sensor;               /* NULL where its lines are not probed */
    Sites *sites;                 /* NULL without --allocations */
    Recording *recording;
    uint32_t run, round; /* whole runs of one round count the same events */
};

typedef struct sampler Sampler;

/* Opens the counters on a target that is attached, or launched and not yet released. */
Sampler *sampler_open(const struct sampler_sources *sources, GError **error);
void sampler_close(Sampler *sampler);

/* Before a visit: looks for its clients and for the function whose calls are the work, and says
 * whether the sensor must stand in for work. */
bool sampler_follow(Sampler *sampler, GError **error);

/* Between sweeps: gives the next counter groups their turn. */
void sampler_rotate(Sampler *sampler);

/* Within a window: reads the speed of the target's core, of which the frame has the mean. */
void sampler_time_core(Sampler *sampler);

/* Within a long window: follows the process tree. */
void sampler_keep_up(Sampler *sampler);

/* For struct way_in, and from another thread: counts that tree's threads and nothing else. */
void sampler_count_anew(void *context, Tree *tree);

void sampler_begin(Sampler *sampler, struct condition condition);
void sampler_end(Sampler *sampler);

/* The frame of the window that has ended, for the caller to complete and put. */
PerfCtrDump *sampler_frame(Sampler *sampler, PerfCtrDump__Kind kind, struct condition condition);

/* When the run is over: passes on the last marks, and whatever went wrong with the work. */
void sampler_finish(Sampler *sampler);
