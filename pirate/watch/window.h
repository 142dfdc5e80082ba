/* One spell of probing, with no pirate to take the sensor's steps. */
#pragma once

#include "analysis/probes/occupancy.h"
#include "analysis/probes/touches.h"
#include "pirate/machine/topology.h"
#include "pirate/sensor/sensor.h"

enum { WINDOW_NS = 15000000 };

struct window_sums {
    struct occupancy_sums held;
    struct touch_sums touches;
};

/* Steps on the calling thread, which is pinned to the sensor's CPU. The sums are of nothing where
 * the two CPUs did not share a cache both before and after. */
struct window_sums probe_a_window(Sensor *sensor, int target_cpu);

/* Times loads on the calling thread's CPU. */
Sensor *sensor_for(struct neighbourhood around, GError **error);
