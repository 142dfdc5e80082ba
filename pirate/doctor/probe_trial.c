#include "pirate/doctor/probe_trial.h"

#include "analysis/probes/occupancy.h"
#include "analysis/probes/touches.h"
#include "base/statistics.h"
#include "pirate/machine/cpu.h"

#include <math.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

struct reader {
    size_t hot_bytes, cold_bytes;
    atomic_uint_fast64_t *reads; /* shared with it */
    pid_t pid;
    Counters *counters; /* NULL where no PMU counts misses */
};

struct probed {
    struct occupancy_sums held;
    struct touch_sums touches;
    double elapsed_ns, reads, counted_misses;
};

UNINSTRUMENTED G_NORETURN static void read_at_random(const struct reader *reader, pid_t parent)
{
    enum { READS_AT_ONCE = 1024 };
    char *memory = mmap(NULL, reader->hot_bytes + reader->cold_bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent || memory == MAP_FAILED)
        _exit(1);
    for (uint64_t random = 1;; *reader->reads += READS_AT_ONCE)
        for (int i = 0; i < READS_AT_ONCE; i++) {
            random = random * 6364136223846793005U + 1442695040888963407U;
            TOUCH(memory + (random >> 24) % reader->hot_bytes);
        }
}

static double misses_so_far(const Rig *rig, const struct reader *reader)
{
    const struct event_set *events = &rig->plan.target;
    struct counter_reading reading;
    if (!reader->counters)
        return NAN;
    counters_read(reader->counters, 0, &reading);
    for (size_t i = 0; i < events->count; i++)
        if (events->events[i].role == ROLE__LLC_MISSES && reading.counted >> i & 1)
            return (double)reading.values[i];
    return NAN;
}

/* Once the helper is there, so that it is not counted. */
static void open_counters(const Rig *rig, struct reader *reader)
{
    if (rig->plan.backend == BACKEND_HARDWARE)
        reader->counters = counters_open(&rig->plan.target, &reader->pid, 1, (struct counting){0});
}

static void probe_window(Rig *rig, Sensor *sensor, const struct reader *reader, struct probed *sums)
{
    enum { WINDOW_US = 20000, REUNITE_NS = 20000000 };
    uint64_t began_ns = monotonic_ns(), reads = *reader->reads;
    double misses = misses_so_far(rig, reader);
    sensor_lay_references(sensor);
    sensor_open_window(sensor, false);
    g_usleep(WINDOW_US);
    sensor_close_window(sensor);
    PerfCtrDump frame = {.probes = sensor_probes(sensor), .elapsed_ns = monotonic_ns() - began_ns};
    struct probed more = {occupancy_of(&frame), touches_of(&frame), (double)frame.elapsed_ns,
                          (double)(*reader->reads - reads), misses_so_far(rig, reader) - misses};
    struct inspection found = pool_inspect(rig->pool);
    if (pool_in_place(rig->pool, &found))
        add_doubles(sums, &more, sizeof more);
    else
        pool_reunite(rig->pool, REUNITE_NS);
}

static struct probed probe_reader(Rig *rig, Sensor *sensor, struct reader reader)
{
    enum { WINDOWS_TO_START = 10, WINDOWS = 30 };
    g_autoptr(GArray) no_ranges = g_array_new(false, false, sizeof(struct named_range));
    g_autoptr(Tree) tree = tree_new();
    struct probed starting = {0}, sums = {0};
    pid_t parent = getpid();
    reader.reads =
        mmap(NULL, sizeof *reader.reads, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (reader.reads == MAP_FAILED || (reader.pid = fork()) < 0)
        return sums;
    if (reader.pid == 0)
        read_at_random(&reader, parent);
    tree_add(tree, reader.pid);
    sensor_brief(sensor, tree, no_ranges);
    rig_start_sensor(rig, sensor, rig_way_in(rig), 0);
    for (int i = 0; i < WINDOWS_TO_START + WINDOWS && !signals_interrupted(&rig->signals); i++) {
        if (i == WINDOWS_TO_START)
            open_counters(rig, &reader);
        probe_window(rig, sensor, &reader, i < WINDOWS_TO_START ? &starting : &sums);
    }
    counters_close(reader.counters);
    kill(reader.pid, SIGKILL);
    waitpid(reader.pid, NULL, 0);
    rig_stop_sensor(rig, sensor);
    munmap(reader.reads, sizeof *reader.reads);
    return sums;
}

static double held_bytes(const Rig *rig, const struct probed *probed)
{
    struct occupancy held = occupancy_estimate(
        &probed->held,
        &(struct occupancy_controls){.private_bytes = (double)rig->placement.private_bytes,
                                     .all_caches_bytes = INFINITY});
    return held.bytes + held.unseen_bytes;
}

struct probe_trial try_probes(Rig *rig, GError **error)
{
    const struct placement *placement = &rig->placement;
    /* The first is larger than the private cache, and small enough to stay in a crowded shared one.
     * The second does not fit. */
    size_t small = MAX(placement->cache.size_bytes / 16, placement->private_bytes * 3 / 2),
           large = 2 * placement->cache.size_bytes;
    struct probe_trial found = {(double)small, NAN, NAN, NAN, NAN};
    g_autoptr(Sensor) sensor = rig_new_sensor(rig, error);
    if (!sensor)
        return found;
    pool_take(rig->pool, 0);
    struct probed fitting = probe_reader(rig, sensor, (struct reader){small, large}),
                  missing = probe_reader(rig, sensor, (struct reader){large});
    pool_park(rig->pool);
    found.measured_bytes = held_bytes(rig, &fitting);
    found.known_misses =
        1e9 * missing.reads / missing.elapsed_ns * (1 - held_bytes(rig, &missing) / (double)large);
    found.measured_misses = misses_per_second(&missing.touches, false).value;
    found.counted_misses = 1e9 * missing.counted_misses / missing.elapsed_ns;
    found.obstacle = sensor_obstacle(sensor);
    return found;
}
