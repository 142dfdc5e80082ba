#include "pirate/run/rig.h"

#include "pirate/counters/calls.h"
#include "pirate/machine/cpu.h"
#include "pirate/pressure/cache/cache.h"
#include "pirate/pressure/cache/tuning.h"
#include "pirate/pressure/clock/cpu_takers.h"
#include "pirate/pressure/neighbour/neighbours.h"
#include "target/process/streams.h"
#include "target/process/target.h"

#include <errno.h>
#include <math.h>

static bool attached_cpus(pid_t pid, cpu_set_t *cpus, GError **error)
{
    return check_attachable(pid, error) &&
           (sched_getaffinity(pid, sizeof *cpus, cpus) == 0 ||
            system_error(error, "cannot attach to process %d", pid));
}

static bool check_not_squeezed(const Rig *rig, GError **error)
{
    const uint64_t WATCH_NS = 200000000;
    const double NOISE_CPUS = 0.2;
    double used = cpus_in_use(rig->settings->pid, WATCH_NS);
    int room = CPU_COUNT(&rig->placement.target);
    g_autofree char *cpus = cpus_text(&rig->placement.target);
    return used <= room + NOISE_CPUS ||
           fail(error,
                "process %d keeps %.1f CPUs busy, and only %d can be spared under one cache; "
                "to squeeze it there all the same, add -c %s",
                rig->settings->pid, used, room, cpus);
}

static bool choose_sizes(Rig *rig, GError **error)
{
    rig->sizes = (struct sizes){.count = 1};
    return !presses_on(rig->settings, RESOURCE_CACHE) ||
           plan_sizes(&rig->settings->sizes, &rig->placement.cache, &rig->sizes, error);
}

Rig *rig_plan(const struct settings *settings, GError **error)
{
    g_autoptr(Rig) rig = g_new0(Rig, 1);
    struct placement_request with_quota = settings->placement, *request = &with_quota;
    cpu_set_t own_cpus;
    rig->settings = settings;
    if (!(rig->topology = topology_load(error)))
        return NULL;
    request->cpu_quota = rig->cpu_quota =
        topology_is_this_machine(rig->topology) ? host_cpu_quota("") : INFINITY;
    if ((settings->pid && !attached_cpus(settings->pid, &own_cpus, error)) ||
        !place_target(rig->topology, request, settings->pid ? &own_cpus : NULL, &rig->placement,
                      error) ||
        !choose_sizes(rig, error) ||
        !place_pirates(rig->topology, request, largest_size(&rig->sizes), &rig->placement, error) ||
        !check_event_names(&settings->counters, error))
        return NULL;
    bool keeps_its_room = settings->pid && !request->all_cpus && CPU_COUNT(&request->target) == 0;
    if (settings->client)
        place_client(rig->topology, keeps_its_room || request->all_cpus, &rig->placement);
    if (keeps_its_room || request->all_cpus)
        widen_target(rig->topology, keeps_its_room ? &own_cpus : topology_available(rig->topology),
                     &rig->placement);
    if (keeps_its_room && !check_not_squeezed(rig, error))
        return NULL;
    return g_steal_pointer(&rig);
}

Findings *rig_findings(const Rig *rig)
{
    const struct placement *placement = &rig->placement;
    Findings *findings = findings_new();
    if (rig->cpu_quota < 1 + CPU_COUNT(&placement->pirates))
        FIND(findings, SMALL_QUOTA);
    if (placement->mixed_cores)
        FIND(findings, MIXED_CORES);
    if (placement->size_is_generic || rig->size_in_doubt)
        FIND(findings, SIZE_MADE_UP);
    if (access("/proc/thread-self/children", R_OK) != 0)
        FIND(findings, NO_CHILDREN);
    return findings;
}

static bool check_needs(const Rig *rig, GError **error)
{
    const struct settings *settings = rig->settings;
    const struct counter_plan *plan = &rig->plan;
    bool by_function = settings->work.kind == WORK_FUNCTION;
    if (settings->work.kind == WORK_INSTRUCTIONS && plan->backend != BACKEND_HARDWARE)
        return fail(error, "--work=instructions needs hardware counters: %s; or use --work=auto",
                    plan->shortfall[BACKEND_HARDWARE] ? plan->shortfall[BACKEND_HARDWARE]
                                                      : "--counters rules them out");
    if ((by_function || settings->functions || settings->allocations) && !HAVE_ELFUTILS)
        return fail(error, "this build cannot read symbols; install libdw-dev and build again");
    if (settings->functions && plan->shortfall[BACKEND_SOFTWARE])
        return fail(error, "--functions needs perf events: %s", plan->shortfall[BACKEND_SOFTWARE]);
    return !by_function || calls_check(error);
}

static void tune(Rig *rig)
{
    enum { FEW_SIZES = 4 };
    const struct settings *settings = rig->settings;
    const struct placement *placement = &rig->placement;
    uint64_t largest_bytes = largest_size(&rig->sizes);
    /* A hypervisor may make the size up. Pirates that can hold more than it show that. */
    bool checks_size = largest_bytes > 0 && rig->under_hypervisor != HYPERVISOR_ABSENT &&
                       !settings->placement.geometry.size_bytes;
    uint64_t most_bytes = checks_size ? most_to_try(placement) : largest_bytes;
    if (settings->kernel)
        pool_keep_to_kernel(rig->pool, settings->kernel);
    uint64_t held_bytes = measure_capacity(rig->pool, placement, most_bytes);
    rig->size_in_doubt = placement->size_is_generic || held_bytes >= most_to_try(placement);
    if (settings->sizes.kind == SIZES_DEFAULT && held_bytes > 0) {
        rig->capacity_bytes = held_bytes;
        rig->sizes = sizes_up_to(&rig->placement.cache, rig->capacity_bytes);
        /* A tail takes many requests, so few sizes are better than many. */
        if (settings->logs.count > 0)
            rig->sizes = every_other_size(&rig->sizes);
        while (settings->few_sizes && rig->sizes.count > FEW_SIZES)
            rig->sizes = every_other_size(&rig->sizes);
    }
    pool_take(rig->pool, largest_size(&rig->sizes));
    struct inspection found = pool_inspect(rig->pool);
    rig->huge_pages = pool_has_huge_pages(rig->pool);
    if (found.same_core && settings->placement.allow_sibling) {
        rig->placement.sibling = true;
        pool_accept_sibling(rig->pool);
    }
    /* A sibling's traffic would take the target's private cache. */
    if (!placement->sibling)
        pool_set_baseline(rig->pool, baseline_bytes(&rig->sizes, placement));
}

static void take_reference(Rig *rig)
{
    const uint64_t SURELY_HELD_PART = 8;
    uint64_t bytes = rig->placement.cache.size_bytes / SURELY_HELD_PART;
    if (largest_size(&rig->sizes))
        bytes = MIN(bytes, largest_size(&rig->sizes));
    rig->reference = (PerfCtrSample)PERF_CTR_SAMPLE__INIT;
    rig->reference.n_ctr = rig->plan.pirate.count;
    rig->reference.ctr = rig->reference_counts;
    cache_pressure_take_reference(rig->pressures.of[PRESSURE_CACHE], bytes, &rig->reference);
}

static void choose_sampling(Rig *rig)
{
    /* With no perf, the clocks of threads on other CPUs move only by the tick. */
    bool by_the_tick = rig->plan.backend == BACKEND_CLOCK && CPU_COUNT(&rig->placement.target) > 1;
    rig->sampling = complete_sampling(rig->settings->sampling, rig->placement.cache.size_bytes,
                                      by_the_tick, rig->settings->logs.count > 0);
    if (rig->plan.backend != BACKEND_HARDWARE)
        rig->sampling.instructions = 0;
    rig->seed = rig->settings->seed_given ? rig->settings->seed : g_random_int();
    rig->random = g_rand_new_with_seed((uint32_t)(rig->seed ^ rig->seed >> 32));
}

static bool start_bandits(Rig *rig, GError **error)
{
    rig->pressures.of[PRESSURE_BANDWIDTH] =
        bandits_start(rig->pool, rig->placement.cache.line_bytes, &rig->bandit_reach, error);
    return rig->pressures.of[PRESSURE_BANDWIDTH] != NULL;
}

static bool start_asked_bandits(Rig *rig, GError **error)
{
    if (!presses_on(rig->settings, RESOURCE_BANDWIDTH))
        return true;
    add_bandit_conditions(&rig->conditions);
    return start_bandits(rig, error);
}

/* It comes last, after those that are set against it. */
static void add_quiet_baseline_if_needed(Rig *rig)
{
    struct conditions *all = &rig->conditions;
    if (pool_baseline_bytes(rig->pool) && goes_by_quiet_baseline(all->at[all->count - 1].kind))
        all->at[all->count++] = quiet_baseline();
}

void rig_add_bandits(Rig *rig)
{
    /* The top rate leaves too little time for the probes that give pace. */
    enum { RATE_PERCENT = 75 };
    if (rig->pressures.of[PRESSURE_BANDWIDTH] || !start_bandits(rig, NULL))
        return;
    rig->conditions.at[rig->conditions.count++] = bandwidth_taken(RATE_PERCENT);
    add_quiet_baseline_if_needed(rig);
}

struct launch rig_launch(const Rig *rig)
{
    return (struct launch){.environment = environ,
                           .streams = {-1, -1, -1},
                           .own_cpus = topology_available(rig->topology),
                           .signal_mask = &rig->signals.original};
}

static SideCommand *start_neighbour(const Rig *rig, size_t index, GError **error)
{
    g_autofree char *name = g_strdup_printf("neighbour-%zu", index + 1);
    struct launch launch = rig_launch(rig);
    launch.cpus = &rig->placement.pirates;
    SideCommand *side_command =
        open_stream(&launch, STDIN_FILENO,
                    rig->settings->neighbour_input ? rig->settings->neighbour_input : "/dev/null",
                    error) &&
                open_logs(&launch, rig->settings->log_folder, name, error)
            ? side_command_start(rig->settings->neighbours[index], launch, true, rig->restorer,
                                 error)
            : NULL;
    close_streams(&launch);
    return side_command;
}

static bool start_neighbours(Rig *rig, GError **error)
{
    Pressure *street = rig->pressures.of[PRESSURE_NEIGHBOUR] = neighbours_new(rig->pool);
    for (size_t i = 0; i < rig->settings->neighbour_count; i++) {
        SideCommand *side_command = start_neighbour(rig, i, error);
        if (!side_command)
            return false;
        neighbours_add(street, side_command);
        rig->conditions.at[rig->conditions.count++] = beside_neighbour(i);
    }
    return true;
}

bool rig_start(Rig *rig, GError **error)
{
    enum { TREES_BESIDE_NEIGHBOURS = 2 }; /* a service, and its client or a hook */
    const struct settings *settings = rig->settings;
    const struct placement *placement = &rig->placement;
    int cpu = cpus_first(&placement->target);
    if (!topology_is_this_machine(rig->topology))
        return fail(error, "a saved topology serves only --dry-run; unset HWLOC_XMLFILE and "
                           "HWLOC_SYNTHETIC to measure");
    if (!(rig->restorer =
              restorer_start(TREES_BESIDE_NEIGHBOURS + settings->neighbour_count, error)))
        return false;
    rig->under_hypervisor = host_hypervisor("", cpu_says_hypervisor());
    signals_block(&rig->signals);
    if (!pin_to_cpu(cpu))
        return system_error(error, "cannot run on CPU %d", cpu);
    rig->pool = pool_start(rig->topology, placement,
                           first_trial_bytes(placement, largest_size(&rig->sizes)), &CPU_TIMER,
                           settings->timing, error);
    if (!rig->pool ||
        !plan_counters(rig->topology, &settings->counters, cpu, cpus_first(&placement->pirates),
                       &rig->plan, error) ||
        !check_needs(rig, error)) {
        pool_stop(rig->pool);
        return false;
    }
    rig->pressures.of[PRESSURE_CACHE] = cache_pressure_start(rig->pool, &rig->plan.pirate, error);
    if (!rig->pressures.of[PRESSURE_CACHE] ||
        !(rig->pressures.of[PRESSURE_CLOCK_TEST] = cpu_takers_start(&placement->target, error)))
        return false;
    if (rig->under_hypervisor != HYPERVISOR_ABSENT)
        cache_pressure_check_cpus(rig->pressures.of[PRESSURE_CACHE], &placement->target);
    choose_sampling(rig);
    tune(rig);
    if (!settings->no_reference)
        take_reference(rig);
    rig->conditions = conditions_of_sizes(&rig->sizes);
    bool ready = start_asked_bandits(rig, error) && start_neighbours(rig, error);
    add_quiet_baseline_if_needed(rig);
    pressures_park(&rig->pressures);
    return ready;
}

Sensor *rig_new_sensor(const Rig *rig, GError **error)
{
    const struct latency *latency = pool_latency(rig->pool);
    int cpu = cpus_first(&rig->placement.target);
    return sensor_new((struct sensed_machine){topology_around(rig->topology, cpu).private_bytes,
                                              rig->placement.cache.size_bytes,
                                              latency->ticks_per_ns, latency_miss_ticks(latency)},
                      error);
}

struct way_in rig_way_in(const Rig *rig)
{
    return (struct way_in){probes_inside(rig->settings->probe, rig->settings->pid),
                           !rig->settings->pid, cpus_first(&rig->placement.pirates)};
}

void rig_start_sensor(const Rig *rig, Sensor *sensor, struct way_in way, uint64_t largest_bytes)
{
    sensor_begin_run(sensor, way);
    pool_set_side_task(rig->pool, (struct side_task){sensor_step, sensor}, largest_bytes);
}

void rig_stop_sensor(const Rig *rig, Sensor *sensor)
{
    pool_set_side_task(rig->pool, (struct side_task){0}, 0);
    sensor_end_run(sensor);
}

void rig_free(Rig *rig)
{
    if (!rig)
        return;
    pressures_stop(&rig->pressures);
    if (rig->restorer) {
        restorer_stop(rig->restorer);
        sched_setaffinity(0, sizeof(cpu_set_t), topology_available(rig->topology));
        signals_restore(&rig->signals);
    }
    counter_plan_clear(&rig->plan);
    g_clear_pointer(&rig->random, g_rand_free);
    topology_free(rig->topology);
    g_free(rig);
}
