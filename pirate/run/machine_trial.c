#include "pirate/run/machine_trial.h"

#include "analysis/samples/occupancy.h"
#include "base/statistics.h"
#include "pirate/machine/cpu.h"
#include "pirate/pressure/cache/tuning.h"

#include <math.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHECKS = 60, STEPS = 6000000, CAPACITY_TRIALS = 5 };
static const uint64_t REUNITE_NS = 20000000;

/* It also keeps this CPU as busy as a target would. */
static double time_computation(void)
{
    uint64_t began_ns = monotonic_ns(), state = began_ns;
    for (int i = 0; i < STEPS; i++) {
        state = state * state + 1;
        __asm__ volatile("" : "+r"(state));
    }
    return (double)(monotonic_ns() - began_ns);
}

static double share_together(Rig *rig, bool retry, double times[CHECKS])
{
    double together = 0;
    for (size_t i = 0; i < CHECKS && !signals_interrupted(&rig->signals); i++) {
        times[i] = time_computation();
        struct inspection found = crew_inspect(rig->crew);
        if (!found.checked)
            together = NAN;
        if (retry && !crew_in_place(rig->crew, &found))
            found = crew_reunite(rig->crew, REUNITE_NS);
        together += crew_in_place(rig->crew, &found);
    }
    return together / CHECKS;
}

/* In a child of this process, beside sixteen times as much memory that it never reads. */
UNINSTRUMENTED G_NORETURN static void read_at_random(size_t bytes, pid_t parent)
{
    enum { TIMES_MORE = 16 };
    char *memory = mmap(NULL, (1 + TIMES_MORE) * bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent || memory == MAP_FAILED)
        _exit(1);
    for (uint64_t random = 1;; random = random * 6364136223846793005U + 1442695040888963407U)
        TOUCH(memory + ((random >> 32) * bytes >> 32));
}

static struct occupancy probe_for_a_while(Rig *rig, Sensor *sensor, const Tree *tree)
{
    enum { WINDOWS = 40, WINDOWS_TO_START = 10, WINDOW_US = 20000 };
    g_autoptr(GArray) no_ranges = g_array_new(false, false, sizeof(struct named_range));
    struct occupancy_sums sums = {0};
    for (int i = 0; i < WINDOWS && !signals_interrupted(&rig->signals); i++) {
        sensor_brief(sensor, tree, no_ranges);
        sensor_lay_references(sensor);
        sensor_open_window(sensor, false);
        g_usleep(WINDOW_US);
        sensor_close_window(sensor);
        struct inspection found = crew_inspect(rig->crew);
        PerfCtrDump frame = {.probes = sensor_probes(sensor)};
        if (!crew_in_place(rig->crew, &found))
            crew_reunite(rig->crew, REUNITE_NS);
        else if (i >= WINDOWS_TO_START)
            occupancy_add(&sums, &frame);
    }
    return occupancy_estimate(
        &sums, &(struct occupancy_controls){.private_bytes = (double)rig->placement.private_bytes,
                                            .all_caches_bytes = INFINITY});
}

/* It is larger than the private cache, and small enough to stay in a crowded shared one. */
static void try_known_working_set(Rig *rig, struct machine_trial *found, GError **error)
{
    const struct placement *placement = &rig->placement;
    size_t bytes = MAX(placement->cache.size_bytes / 16, placement->private_bytes * 3 / 2);
    g_autoptr(Sensor) sensor = rig_new_sensor(rig, error);
    g_autoptr(Tree) tree = tree_new();
    found->known_bytes = (double)bytes;
    found->measured_bytes = NAN;
    pid_t parent = getpid(), child = sensor ? fork() : -1;
    if (child == 0)
        read_at_random(bytes, parent);
    if (child < 0) {
        if (sensor)
            system_error(error, "no process can be started");
        return;
    }
    tree_add(tree, child);
    rig_start_sensor(rig, sensor, rig_way_in(rig), 0);
    struct occupancy held = probe_for_a_while(rig, sensor, tree);
    found->measured_bytes = held.bytes + held.unseen_bytes;
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    rig_stop_sensor(rig, sensor);
    found->obstacle = sensor_obstacle(sensor);
}

struct machine_trial try_machine(Rig *rig, GError **no_occupancy)
{
    const struct latency *latency = crew_latency(rig->crew);
    struct machine_trial found = {latency_ns(latency, latency->hit_ticks),
                                  latency_ns(latency, latency->miss_ticks)};
    double times[CHECKS] = {0}, capacities[CAPACITY_TRIALS];
    for (size_t i = 0; i < CAPACITY_TRIALS; i++)
        capacities[i] = (double)measure_capacity(rig->crew, &rig->placement,
                                                 rig->placement.cache.size_bytes / 16 * 15);
    found.capacity_bytes = latency->batch ? quantile(capacities, CAPACITY_TRIALS, 0.5) : NAN;

    crew_take(rig->crew, 0);
    struct pirate_effort before = crew_effort(rig->crew, 0);
    uint64_t began_ns = monotonic_ns();
    found.shared_share = share_together(rig, false, times);
    struct pirate_effort after = crew_effort(rig->crew, 0);
    double elapsed_ns = (double)(monotonic_ns() - began_ns);
    found.pirate_lost_share = fmax(elapsed_ns - (double)(after.cpu_ns - before.cpu_ns),
                                   (double)(after.stalled_ns - before.stalled_ns)) /
                              elapsed_ns;
    found.noise = (quantile(times, CHECKS, 0.9) - quantile(times, CHECKS, 0.1)) /
                  (2 * quantile(times, CHECKS, 0.5));
    found.reunited_share = share_together(rig, true, times);
    try_known_working_set(rig, &found, no_occupancy);
    crew_park(rig->crew);
    return found;
}
