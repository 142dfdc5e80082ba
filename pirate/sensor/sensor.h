/* Times lines of the target's memory, to see what it has in the caches and what it touches. One
 * thread under the target's cache takes its steps, and another opens windows and collects. */
#pragma once

#include "analysis/findings/finding.h"
#include "pirate/sensor/processes.h"

typedef struct sensor Sensor;

struct sensed_machine {
    uint64_t private_bytes, cache_bytes;
    double ticks_per_ns;
    double miss_ticks; /* what a load from memory takes more than one from the cache; or NAN */
};

/* The error says why lines cannot be timed here. */
Sensor *sensor_new(struct sensed_machine machine, GError **error);
void sensor_free(Sensor *sensor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sensor, sensor_free)

/* These two frame a run, while no step is taken. The second leaves nothing in the target. */
void sensor_begin_run(Sensor *sensor, struct way_in way);
void sensor_end_run(Sensor *sensor);

/* Takes some tens of microseconds, and keeps to that share of its CPU. Returns how many nanoseconds
 * may pass before the next. The helpers run within its steps. */
uint64_t sensor_step(void *context, double time_share);

/* Between windows, when its steps go to another CPU under the same cache. */
void sensor_move(Sensor *sensor, int cpu);

/* The rest is for the other thread. */

/* Says which processes to look at, and what they call their data (struct named_range). */
void sensor_brief(Sensor *sensor, const Tree *tree, const GArray *named_ranges);

/* On the target's CPU: before each window, and now and then within a long one. */
void sensor_lay_references(Sensor *sensor);

/* Whether later windows of this run are to see how much of its memory changes. */
void sensor_look_for_changes(Sensor *sensor, bool wanted);

void sensor_open_window(Sensor *sensor, bool at_baseline);
void sensor_close_window(Sensor *sensor);

/* What the closed window found; it lasts until the next call. */
Probes *sensor_probes(Sensor *sensor);

/* An array of Name, for the data that is new or has changed; to be freed. */
GPtrArray *sensor_take_names(Sensor *sensor);

/* Why a process could not be entered or read; NULL where all could. */
Finding *sensor_obstacle(Sensor *sensor);
