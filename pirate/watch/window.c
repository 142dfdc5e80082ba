#include "pirate/watch/window.h"

#include "base/scheduling.h"
#include "pirate/pressure/cache/latency.h"

#include <stdatomic.h>

static const double STEPPING_SHARE = 0.5;

struct laying {
    Sensor *sensor;
    atomic_bool done;
};

static void *lay(void *argument)
{
    struct laying *laying = argument;
    sensor_lay_references(laying->sensor);
    laying->done = true;
    return NULL;
}

/* They must be timed at once, before the target pushes them out. */
static void lay_references(Sensor *sensor, int target_cpu)
{
    const uint64_t PATIENCE_NS = 10000000;
    struct laying laying = {sensor};
    pthread_t thread;
    if (!start_pinned_thread(&thread, target_cpu, lay, &laying))
        return;
    for (uint64_t end_ns = monotonic_ns() + PATIENCE_NS; !laying.done && monotonic_ns() < end_ns;)
        continue;
    bool in_time = laying.done;
    if (in_time)
        sensor_step(sensor, STEPPING_SHARE);
    pthread_join(thread, NULL);
    if (!in_time)
        sensor_step(sensor, STEPPING_SHARE);
}

static PerfCtrDump probe_for(Sensor *sensor, int target_cpu, uint64_t length_ns)
{
    sensor_open_window(sensor, false);
    lay_references(sensor, target_cpu);
    for (uint64_t end_ns = monotonic_ns() + length_ns; monotonic_ns() < end_ns;)
        sensor_step(sensor, STEPPING_SHARE);
    sensor_close_window(sensor);
    return (PerfCtrDump){.probes = sensor_probes(sensor), .elapsed_ns = length_ns};
}

struct window_sums probe_a_window(Sensor *sensor, int target_cpu)
{
    PerfCtrDump frame = probe_for(sensor, target_cpu, WINDOW_NS);
    struct window_sums sums = {occupancy_of(&frame), touches_of(&frame)};
    if (sums.held.weight == 0)
        return sums;
    const Probes *after = probe_for(sensor, target_cpu, 0).probes;
    return first_miss_step(after->in_memory, after->in_shared, after->in_private)
               ? sums
               : (struct window_sums){{0}};
}

Sensor *sensor_for(struct neighbourhood around, GError **error)
{
    struct tokens tokens = {{0}};
    if (!tokens_map(&tokens, around.private_bytes, around.cache.size_bytes, error))
        return NULL;
    struct latency latency = latency_calibrate(&CPU_TIMER, &tokens, TIMING_AUTO);
    memory_unmap(&tokens.memory);
    return sensor_new((struct sensed_machine){around.private_bytes, around.cache.size_bytes,
                                              latency.ticks_per_ns, latency_miss_ticks(&latency)},
                      error);
}
