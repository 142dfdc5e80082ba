#include "tests/support/simulation.h"

#include "pirate/pressure/bandwidth/bandits.h"
#include "pirate/pressure/cache/sizes.h"
#include "pirate/sample/sampling.h"
#include "tests/support/simulated_probes.h"

#include <math.h>
#include <sched.h>
#include <unistd.h>

enum { PROBES = 128, PROFILE_HZ = 2000, COUNTERS = 4 };
static const double WINDOW_NS = 15e6, VISIT_NS = 20e6, BEGINNING_NS = 1e12, EPOCH_NS = 1.7e18;

struct world {
    struct simulation is;
    Recording *recording;
    Evidence *evidence;
    SiteSums *site_sums;
    struct simulated_sites sites;
    GRand *random, *rounding, *clock_random;
    uint32_t run, sweep, previous_bytes;
    double now_ns, work_done, run_factor, lasting;
    double job_ns[MAX_SIZES];
    double run_began_ns, left_largest_ns, left_baseline_ns, burst_left;
    bool jumped;
};

static double normal(GRand *random)
{
    return sqrt(-2 * log(1 - g_rand_double(random))) * cos(2 * M_PI * g_rand_double(random));
}

static double largest_bytes(const struct simulation *is)
{
    return (is->sizes - 1.0) * SIMULATED_STEP_BYTES;
}

static bool is_in_burst(const struct world *world)
{
    const struct simulation *is = &world->is;
    return world->burst_left > 0 && world->sweep >= is->burst_at * is->sweeps;
}

static double slowdown_at(const struct world *world, double bytes)
{
    const struct simulation *is = &world->is;
    double phase_work = is->phase_sweeps * is->sizes * VISIT_NS / is->cost_ns;
    bool second = phase_work > 0 && fmod(world->work_done / phase_work, 2) >= 1;
    double top = (is_in_burst(world) ? is->burst_slowdown
                  : second           ? is->other_slowdown
                                     : is->slowdown) *
                 world->run_factor;
    return 1 + (top - 1) * fmin(bytes, is->most_held_bytes) / largest_bytes(is);
}

static void add_evidence(const struct world *world, PerfCtrDump *frame, bool apart)
{
    double bytes = frame_requested_bytes(frame);
    FIELD_SET(frame, cache_checks, 2);
    FIELD_SET(frame, cache_apart, apart);
    FIELD_SET(frame, same_core, 0);
    static uint32_t checks[CPU_SETSIZE], failed[CPU_SETSIZE];
    size_t others = MAX(world->is.cpus, 1) - 1;
    size_t next = others ? (size_t)g_rand_int_range(world->random, 0, (int)others) : 0;
    for (size_t i = 0; i < others; i++) {
        checks[i] = i == next;
        failed[i] =
            checks[i] && i + 1 == others && g_rand_double(world->random) < world->is.last_cpu_apart;
    }
    frame->other_cpus_checks = checks;
    frame->other_cpus_apart = failed;
    frame->n_other_cpus_checks = frame->n_other_cpus_apart = others;
    FIELD_SET(frame, pirate_lost_ns, 20000);
    FIELD_SET(frame, target_lost_ns, 0);
    FIELD_SET(frame, strayed, false);
    FIELD_SET(frame, settle_ns, world->sweep < world->is.settling_grows_at ? 2000000 : 5000000);
    FIELD_SET(frame, previous_bytes, world->previous_bytes);
    FIELD_SET(frame, settled, true); /* the analysis must not go by this */
    FIELD_SET(frame, pirate_lines, 20000000);
    if (bytes == 0 || world->is.by_cpi)
        return;
    FIELD_SET(frame, held_probes, PROBES);
    FIELD_SET(frame, held_hits, lround(PROBES * fmin(1, world->is.most_held_bytes / bytes)));
    FIELD_SET(frame, walked_bytes, (uint64_t)bytes);
}

/* Misses rise from 1% of accesses by as much as the slowdown does. */
static void add_counters(const struct world *world, PerfCtrDump *frame, double work,
                         double slowdown)
{
    const double hardware[COUNTERS] = {1000 * work, 3 * (double)frame->cpu_ns, 100 * work,
                                       slowdown * work};
    for (size_t i = 0; i < frame->t_sample->n_ctr; i++) {
        frame->t_sample->ctr[i] = world->is.hardware ? (uint64_t)hardware[i]
                                  : i                ? 0
                                                     : frame->cpu_ns;
        frame->p_sample[0]->ctr[i] = i < (world->is.hardware ? 2 : 1) ? frame->elapsed_ns : 0;
    }
    for (PerfCtrSample **sample = (PerfCtrSample *[]){frame->t_sample, frame->p_sample[0], NULL};
         *sample; sample++) {
        FIELD_SET(*sample, enabled_ns, frame->cpu_ns);
        FIELD_SET(*sample, running_ns, frame->cpu_ns);
    }
}

static double observed_work(struct world *world, double work)
{
    const struct simulation *is = &world->is;
    if (g_rand_double(world->random) < is->outliers)
        work *= g_rand_boolean(world->random) ? 0.15 : 300;
    if (is->bursts)
        work = g_rand_double(world->random) < 0.25 ? 4 * work : 0;
    if (is->silent_after > 0 && world->sweep >= is->silent_after)
        return 0;
    return world->sweep < is->start_up_read ? 1e4 * work : work;
}

double simulated_held_bytes(const struct simulation *simulation, double slowdown)
{
    return simulation->working_set * (1 - simulation->uncached_share) *
           CLAMP(1 - (slowdown - 1) / 2, 0.1, 1);
}

/* With its CPU taken, less of the window is the target's, and less of its run is. */
static void take_cpu(const struct simulation *is, PerfCtrDump *frame)
{
    double share = (double)frame->condition->level / 100;
    frame->elapsed_ns = (uint64_t)((double)frame->cpu_ns / (1 - share));
    FIELD_SET(frame, cpu_taken_ns, frame->elapsed_ns - frame->cpu_ns);
    frame->cpu_ns = (uint64_t)((double)frame->cpu_ns * (1 - is->tied_to_clock * share));
    frame->figure *= 1 - share * (1 - is->tied_to_clock);
}

static double slowdown_under(const struct world *world, struct condition condition)
{
    const struct simulation *is = &world->is;
    switch (condition.kind) {
    case PRESSURE_CACHE:
        return slowdown_at(world, (double)condition.level);
    case PRESSURE_BANDWIDTH:
        return (1 + (is->bandit - 1) * (double)condition.level / TOP_RATE_PERCENT) /
               (1 + is->traffic_cost);
    case PRESSURE_NEIGHBOUR:
        return (condition.level == 0 && !is->neighbour_idles ? is->neighbour : 1) /
               (1 + is->traffic_cost);
    default:
        return 1;
    }
}

static void add_pressure(const struct world *world, PerfCtrDump *frame)
{
    const struct simulation *is = &world->is;
    struct condition condition = frame_condition(frame);
    if (condition.kind == PRESSURE_CLOCK_TEST)
        take_cpu(is, frame);
    if (condition.kind == PRESSURE_BANDWIDTH)
        FIELD_SET(frame, bandit_bytes, frame->elapsed_ns * condition.level / 10);
    if (condition.kind != PRESSURE_NEIGHBOUR)
        return;
    bool loud = condition.level == 0;
    FIELD_SET(frame, neighbour_cpu_ns, loud && is->neighbour_idles ? 0 : frame->elapsed_ns);
    if (loud && is->neighbour_fails > 0 && world->sweep >= is->neighbour_fails)
        FIELD_SET(frame, neighbour_status, 3);
}

/* Part of its work goes at the baseline's pace. */
static void spare_part(const struct world *world, PerfCtrDump *frame, struct condition condition,
                       double slowdown)
{
    if (world->is.spared == 0 || condition.kind == PRESSURE_CLOCK_TEST)
        return;
    slowdown *= goes_by_quiet_baseline(condition.kind) ? 1 + world->is.traffic_cost : 1;
    double part =
        g_rand_double(world->rounding) < world->is.spared ? g_rand_double(world->rounding) / 2 : 0;
    double spared_ns = (double)frame->cpu_ns / slowdown * part;
    frame->cpu_ns = frame->elapsed_ns = (uint64_t)(spared_ns + (double)frame->cpu_ns * (1 - part));
    FIELD_SET(frame, out_of_reach_ns, (uint64_t)spared_ns);
    frame->cache_apart = part > 0;
}

static double printed_figure(const struct simulation *is, double rate)
{
    return is->figure_unit_step > 0 && rate >= is->figure_unit_step ? rate / 1000 : rate;
}

/* The slowdown that goes with what the target holds. */
static double squeeze_of(const struct simulation *is, struct condition condition, double slowdown)
{
    if (condition.kind == PRESSURE_BANDWIDTH)
        return is->bandit_evicts && condition.level == TOP_RATE_PERCENT ? 2 : 1;
    return is->silent_thread && condition.kind == PRESSURE_CACHE && condition.level ? 2 : slowdown;
}

static struct simulated_memory memory_under(const struct world *world, struct condition condition,
                                            double slowdown)
{
    const double ROUNDS = 3;
    const struct simulation *is = &world->is;
    bool modest = world->sweep < is->hungry_from || (is->burst_share > 0 && !is_in_burst(world));
    double part = modest ? 0.1 : 1;
    double away = condition.kind == PRESSURE_CLOCK_TEST
                      ? (double)condition.level / 100 * (1 - is->tied_to_clock)
                      : 0;
    return (struct simulated_memory){
        part * is->working_set,
        is->cold_bytes + (1 - part) * is->working_set,
        part * simulated_held_bytes(is, is->keeps_cache ? 1 : squeeze_of(is, condition, slowdown)),
        is->touch_gap_ns * pow(slowdown, 1 + is->pace_excess) / (1 - away),
        is->false_hits,
        ROUNDS,
        .followed = is->followed,
        .outside = is->outside,
        .cyclic = is->cyclic,
        .changes = is->changes,
        .slope_of_changes = is->slope_of_changes};
}

static void visit(struct world *world, struct condition condition)
{
    const struct simulation *is = &world->is;
    uint32_t bytes = condition.kind == PRESSURE_CACHE ? condition.level : 0;
    bool apart = g_rand_double(world->random) < is->apart || world->run <= is->runs_apart ||
                 (world->sweep >= is->apart_from && world->sweep < is->apart_until),
         whole = is->whole_runs;
    double cost_ns = is->cost_ns * exp(is->drift * sin(world->now_ns / 0.7e9 + is->seed));
    double slowdown = apart ? 1 : slowdown_under(world, condition),
           noise = exp(is->noise * normal(world->random));
    slowdown = 1 + (slowdown - 1) * exp(world->lasting - pow(is->lasting_noise, 2) / 2);
    double log_core = is->core_noise > 0 ? is->core_noise * normal(world->random) : 0;
    noise *= exp(is->core_slope * log_core);
    world->jumped ^= is->jumps > 0 && g_rand_double(world->random) < is->jumps;
    cost_ns *= world->jumped ? 3 : 1;
    cost_ns *= is_in_burst(world) ? is->burst_cost : 1;
    cost_ns *= 1 + 0.06 * is->unsettled * world->previous_bytes / largest_bytes(is);
    double window_ns = whole ? 1e6 * is->cost_ns * slowdown * noise : WINDOW_NS,
           work = WINDOW_NS / (cost_ns * slowdown);
    for (size_t size = 0; condition.kind == PRESSURE_CACHE && size < is->sizes; size++)
        world->job_ns[size] +=
            work * cost_ns * slowdown_at(world, (double)size * SIMULATED_STEP_BYTES);

    PerfCtrDump *frame = recording_frame(
        world->recording, whole ? PERF_CTR_DUMP__KIND__WHOLE_RUN : PERF_CTR_DUMP__KIND__VISIT,
        condition);
    uint64_t units =
        (uint64_t)(observed_work(world, work / noise) + g_rand_double(world->rounding));
    FIELD_SET(frame, run, world->run);
    FIELD_SET(frame, sweep, world->sweep);
    FIELD_SET(frame, monotonic_ns, (uint64_t)world->now_ns);
    FIELD_SET(frame, wall_clock_ns, (uint64_t)(EPOCH_NS + world->now_ns));
    FIELD_SET(frame, elapsed_ns, (uint64_t)window_ns);
    FIELD_SET(frame, cpu_ns, (uint64_t)window_ns);
    FIELD_SET(frame, kernel_ns, (uint64_t)(is->kernel_share * window_ns));
    FIELD_SET(frame, rss_bytes, (uint64_t)is->rss_bytes);
    FIELD_SET(frame, read_bytes, is->by_io ? units : 0);
    FIELD_SET(frame, written_bytes,
              is->by_io && !is->bursts && !is->silent_after
                  ? 1 + 100000 * (g_rand_int(world->random) % 4 == 0)
                  : 0);
    FIELD_SET(frame, io_calls, 1000);
    if (is->faults + is->timed_faults > 0)
        FIELD_SET(frame, page_faults, (uint64_t)(is->faults * work / noise + is->timed_faults));
    if (is->core_noise > 0)
        FIELD_SET(frame, core_ticks,
                  (uint64_t)(2000 * exp(log_core) * (is->pressure_slows_core ? slowdown : 1)));
    if (is->silent_thread)
        FIELD_SET(frame, several_busy, true);
    if (is->figure > 0 && g_rand_double(world->rounding) >= is->figures_lost)
        FIELD_SET(frame, figure, printed_figure(is, is->figure / slowdown / noise));
    add_pressure(world, frame);
    if (is->working_set > 0 && !(is->burst_unprobed && is_in_burst(world)))
        frame->probes = simulate_probes(world->evidence, world->rounding,
                                        memory_under(world, condition, slowdown));
    if (is->allocations)
        frame->site_probes =
            simulate_site_probes(world->site_sums, world->rounding,
                                 memory_under(world, condition, slowdown), world->sites);
    frame->progress = &units;
    frame->n_progress = !is->by_io && !whole;
    add_evidence(world, frame,
                 apart || (is->lost_size > 0 && bytes == is->lost_size && world->sweep > 2));
    spare_part(world, frame, condition, slowdown);
    add_counters(world, frame, (double)units, slowdown);

    /* Half of the baseline's time is arithmetic, which no cache changes. */
    double computing_ns = window_ns / slowdown / 2;
    uint32_t samples[] = {
        lround((window_ns - computing_ns) * PROFILE_HZ / 1e9 + normal(world->random)),
        lround(computing_ns * PROFILE_HZ / 1e9 + normal(world->random) / 2)};
    frame->function_ids = (uint32_t[]){0, 1};
    frame->function_samples = samples;
    frame->n_function_ids = frame->n_function_samples = is->functions ? 2 : 0;
    double threads = (1 + is->queued_threads) * (1 - is->outside_regions) *
                     (double)frame->elapsed_ns / window_ns * (double)frame->cpu_ns / window_ns;
    frame->region_ns = (uint64_t[]){(uint64_t)(threads * window_ns),
                                    (uint64_t)(threads * (window_ns - computing_ns)),
                                    (uint64_t)(threads * computing_ns)};
    frame->region_ends = (uint64_t[]){2 * units, units, units};
    frame->n_region_ns = frame->n_region_ends = is->regions ? 3 : 0;
    recording_put(world->recording);
    world->previous_bytes = bytes;
    if (condition.kind == PRESSURE_CLOCK_TEST)
        return;
    world->work_done += work * VISIT_NS / WINDOW_NS;
    world->now_ns += window_ns + VISIT_NS - WINDOW_NS;
    world->burst_left -= is_in_burst(world) ? 1 / slowdown : 0;
    if (is_baseline(condition))
        world->left_baseline_ns = world->now_ns;
    if (bytes == largest_bytes(is))
        world->left_largest_ns = world->now_ns;
}

/* As the recorder does, while the curve is flat. */
static void keep_watch(struct world *world, struct condition next)
{
    const struct simulation *is = &world->is;
    struct condition largest = cache_taken((uint64_t)largest_bytes(is));
    double now_ns = world->now_ns,
           longest_ns = (double)longest_absence_ns((uint64_t)(now_ns - world->run_began_ns),
                                                   (uint64_t)VISIT_NS);
    if (is->unwatched || is->whole_runs || is->no_sizes || is->slowdown > 1.15 ||
        same_condition(next, largest) || now_ns + VISIT_NS <= world->left_largest_ns + longest_ns)
        return;
    visit(world, largest);
    if (!is_baseline(next) && now_ns >= world->left_baseline_ns + 2 * longest_ns)
        visit(world, cache_taken(0));
}

static void simulate_run(struct world *world)
{
    const struct simulation *is = &world->is;
    double turn = world->run - 1, second = is->side > 0 && (is->side == 2) == (world->run % 2 == 1);
    double place = is->first_run + (is->side > 0 ? 2 * turn + second : turn);
    world->run_factor =
        exp(is->run_noise * normal(world->random) + is->run_drift * sin(place / 5 + is->host_seed) +
            is->run_trend * place + is->second_place * second);
    double began_ns = world->now_ns = BEGINNING_NS + place * is->sweeps * is->sizes * VISIT_NS;
    world->run_began_ns = world->left_largest_ns = world->left_baseline_ns = began_ns;
    world->burst_left = is->burst_share * is->sweeps * is->sizes; /* in visits at the baseline */
    struct conditions order = {.count = is->no_sizes ? 1 : is->sizes};
    for (size_t i = 0; i < order.count; i++)
        order.at[i] = cache_taken(i * SIMULATED_STEP_BYTES);
    if (is->bandit > 0)
        add_bandit_conditions(&order);
    for (size_t i = 0; is->neighbour > 0 && i < 2; i++)
        order.at[order.count++] = beside_neighbour(i);
    if (is->baseline_bytes > 0 && goes_by_quiet_baseline(order.at[order.count - 1].kind))
        order.at[order.count++] = quiet_baseline();
    if (is->mark)
        recording_mark(world->recording, (uint64_t)(began_ns + 1e9), is->mark);
    for (world->sweep = 0; world->sweep < is->sweeps; world->sweep++) {
        if (is->lasting_noise > 0) {
            double kept = world->sweep ? exp(-1 / is->lasting_sweeps) : 0;
            world->lasting = kept * world->lasting +
                             sqrt(1 - kept * kept) * is->lasting_noise * normal(world->random);
        }
        shuffle_conditions(&order, world->random);
        for (size_t i = 0; i < order.count; i++) {
            keep_watch(world, order.at[i]);
            visit(world, order.at[i]);
        }
        if (!is->no_clock_test && world->sweep % 2 == 1) {
            GRand *kept = world->random; /* so that the other samples are the same without it */
            world->random = world->clock_random;
            visit(world, clock_test());
            world->random = kept;
        }
    }
    HostState host = HOST_STATE__INIT;
    Run run = RUN__INIT;
    FIELD_SET(&host, load, is->load);
    FIELD_SET(&run, number, world->run);
    FIELD_SET(&run, status, 0);
    FIELD_SET(&run, monotonic_ns, (uint64_t)began_ns);
    FIELD_SET(&run, elapsed_ns, (uint64_t)(world->now_ns - began_ns));
    FIELD_SET(&run, cpu_ns, run.elapsed_ns);
    HostState later = host;
    later.load += is->load_rise;
    if (is->target_throttled_ns > 0)
        FIELD_SET(&later, target_throttled_ns, (uint64_t)is->target_throttled_ns);
    run.before = &host;
    run.after = &later;
    recording_note(world->recording)->finished_run = &run;
    recording_put(world->recording);
}

static void describe_counters(bool hardware, PerfCtrInfo *infos, PerfCtrInfo **list)
{
    static char *const names[2][COUNTERS] = {
        {"PERF_COUNT_SW_TASK_CLOCK", "PERF_COUNT_SW_PAGE_FAULTS"},
        {"PERF_COUNT_HW_INSTRUCTIONS", "PERF_COUNT_HW_CPU_CYCLES", "LLC_REFERENCES", "LLC_MISSES"}};
    for (size_t i = 0; i < COUNTERS; i++) {
        perf_ctr_info__init(list[i] = &infos[i]);
        infos[i].name = names[hardware][i];
    }
}

static Recording *begin(const struct simulation *is, const char *path)
{
    PerfHeader header = PERF_HEADER__INIT;
    PerfHeader__TargetSetup target = PERF_HEADER__TARGET_SETUP__INIT;
    PerfHeader__PirateSetup pirates = PERF_HEADER__PIRATE_SETUP__INIT;
    PerfCtrInfo infos[COUNTERS], *counters[COUNTERS];
    Label label = LABEL__INIT;
    describe_counters(is->hardware, infos, counters);
    target.command = (char *)is->command;
    target.argv = (ProtobufCBinaryData[]){bytes_of(is->command)};
    target.n_argv = 1;
    target.ctr = pirates.ctr = counters;
    FIELD_SET(&target, n_ctrs, target.n_ctr = is->hardware ? COUNTERS : 2);
    FIELD_SET(&pirates, n_ctrs, pirates.n_ctr = target.n_ctr);
    FIELD_SET(&target, cpu, 1);
    uint32_t cpus[CPU_SETSIZE];
    for (target.cpus = cpus; target.n_cpus < is->cpus; target.n_cpus++)
        cpus[target.n_cpus] = 1 + target.n_cpus;
    if (is->figure > 0)
        FIELD_SET(&target, work, bytes_of("rate:(.*) ops"));
    if (is->attached)
        FIELD_SET(&target, attached_pid, 7);
    FIELD_SET(&target, counts_kernel, true);
    FIELD_SET(&target, profile_hz, is->functions ? PROFILE_HZ : 0);
    FIELD_SET(&pirates, cache_size, (uint32_t)is->cache_bytes);
    FIELD_SET(&pirates, way_size, SIMULATED_STEP_BYTES);
    FIELD_SET(&pirates, ways, pirates.cache_size / SIMULATED_STEP_BYTES);
    FIELD_SET(&pirates, stride, 64);
    FIELD_SET(&pirates, miss_ns, 100);
    FIELD_SET(&pirates, load_batch, !is->untimed);
    FIELD_SET(&pirates, never_waits, is->never_waits);
    FIELD_SET(&pirates, n_pirates, pirates.n_cpu = pirates.n_sizes_bytes = 1);
    FIELD_SET(&pirates, no_sweep, is->no_sizes);
    FIELD_SET(&pirates, sibling, is->sibling);
    FIELD_SET(&pirates, baseline_bytes, (uint64_t)is->baseline_bytes);
    FIELD_SET(&pirates, size_in_doubt, is->size_in_doubt);
    pirates.bandit_loop = is->bandit > 0 && !is->bandit_unasked ? "simulated" : NULL;
    if (is->bandit > 0)
        FIELD_SET(&pirates, bandit_gb_per_s, 10);
    pirates.neighbours =
        (ProtobufCBinaryData[]){bytes_of(is->mark ? is->mark : "./loud"), bytes_of("./quiet")};
    pirates.n_neighbours = is->neighbour > 0 ? 2 : 0;
    pirates.cpu = (uint32_t[]){0};
    pirates.sizes_bytes = (uint64_t[]){0};
    FIELD_SET(&label, key, bytes_of("name"));
    FIELD_SET(&label, value, bytes_of(is->label ? is->label : ""));
    header.labels = (Label *[]){&label};
    header.n_labels = is->label != NULL;
    header.t_setup = &target;
    header.p_setup = &pirates;
    header.tool_version = "simulated";
    FIELD_SET(&header, no_reference, !is->by_cpi);
    PerfCtrSample reference = PERF_CTR_SAMPLE__INIT;
    reference.ctr = (uint64_t[COUNTERS]){1000, 1000};
    reference.n_ctr = pirates.n_ctr;
    header.reference = header.no_reference ? NULL : &reference;
    FIELD_SET(&header, revision, STREAM_REVISION);
    FIELD_SET(&header, seed, (uint64_t)(is->side > 0 ? is->host_seed : is->seed));
    FIELD_SET(&header, monotonic_ns, (uint64_t)(BEGINNING_NS - is->side));
    FIELD_SET(&header, wall_clock_ns, (uint64_t)(EPOCH_NS + BEGINNING_NS + is->first_run * 1e10));
    return recording_open(path, &header, NULL);
}

static void fill_defaults(struct simulation *is)
{
    const struct {
        double *member, value;
    } defaults[] = {{&is->slowdown, 1},           {&is->other_slowdown, 1},
                    {&is->burst_cost, 1},         {&is->most_held_bytes, INFINITY},
                    {&is->cache_bytes, 32 << 20}, {&is->rss_bytes, 10 << 20},
                    {&is->touch_gap_ns, 600e3},   {&is->cost_ns, 1000}};
    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++)
        if (*defaults[i].member == 0)
            *defaults[i].member = defaults[i].value;
    is->sweeps = is->sweeps ? is->sweeps : 50;
    is->runs = MAX(is->runs, 1);
    is->sizes = is->sizes ? is->sizes : SIMULATED_SIZES;
    is->command = is->command ? is->command : "./simulated";
}

static void name_data(const struct world *world)
{
    Name name = NAME__INIT;
    FIELD_SET(&name, kind, NAME__KIND__MAPPING);
    FIELD_SET(&name, id, SIMULATED_COLD_ID);
    FIELD_SET(&name, text, bytes_of("[heap]"));
    FIELD_SET(&name, resident_bytes, (uint64_t)world->is.cold_bytes);
    recording_add_name(world->recording, &name);
    FIELD_SET(&name, object, name.text);
    name.kind = NAME__KIND__RANGE;
    name.id = SIMULATED_TABLE_ID;
    name.text = bytes_of(world->is.mark ? world->is.mark : "table");
    name.resident_bytes = (uint64_t)world->is.working_set;
    recording_add_name(world->recording, &name);
}

World *world_new(const struct simulation *simulation, const char *path)
{
    static const char *const parts[] = {"hungry", "arithmetic"};
    uint32_t seed = simulation->seed;
    struct world world = {*simulation, .random = g_rand_new_with_seed(seed),
                          .rounding = g_rand_new_with_seed(
                              simulation->working_set + simulation->spared > 0 ? seed + 2000 : 1),
                          .clock_random = g_rand_new_with_seed(seed + 1000)};
    fill_defaults(&world.is);
    world.evidence = simulation->working_set > 0 ? evidence_new() : NULL;
    world.recording = begin(&world.is, path);
    g_assert(world.recording);
    recording_name(world.recording, NAME__KIND__PROGRESS, 0, "step", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (simulation->functions)
            recording_name(world.recording, NAME__KIND__FUNCTION, i, parts[i], "/bin/simulated");
        if (simulation->regions)
            recording_name(world.recording, NAME__KIND__REGION, i + 1, parts[i], NULL);
    }
    if (simulation->working_set > 0)
        name_data(&world);
    if (simulation->allocations) {
        world.site_sums = site_sums_new();
        world.sites = simulate_sampling(world.rounding, world.is.working_set, world.is.cold_bytes);
        world.sites.prefetched = simulation->prefetched;
        name_simulated_sites(world.recording, simulation->mark ? simulation->mark : "build_index");
    }
    return g_memdup2(&world, sizeof world);
}

Recording *world_recording(const World *world)
{
    return world->recording;
}

void world_add_bandits(World *world)
{
    world->is.bandit = 1;
}

void world_sweep(World *world)
{
    world->run++;
    simulate_run(world);
}

void world_run_whole(World *world, struct condition condition, uint32_t round)
{
    world->is.whole_runs = true;
    world->run++;
    world->sweep = round;
    visit(world, condition);
}

void world_free(World *world)
{
    End end = END__INIT;
    FIELD_SET(&end, cause,
              world->is.failed        ? END__CAUSE__FAILED
              : world->is.interrupted ? END__CAUSE__INTERRUPTED
                                      : END__CAUSE__FINISHED);
    recording_note(world->recording)->end = &end;
    recording_put(world->recording);
    recording_free(world->recording);
    evidence_free(world->evidence);
    g_free(world->site_sums);
    g_rand_free(world->random);
    g_rand_free(world->rounding);
    g_rand_free(world->clock_random);
    g_free(world);
}

void simulate_to_file(const struct simulation *simulation, const char *path, double *truth)
{
    World *world = world_new(simulation, path);
    while (world->run < world->is.runs)
        world_sweep(world);
    for (size_t size = 0; truth && size < world->is.sizes; size++)
        truth[size] = world->job_ns[size] / world->job_ns[0];
    world_free(world);
}

Curve *simulate_curve(const struct simulation *simulation, double *truth)
{
    g_autofree char *path = g_strdup_printf("%s/pirate-simulated-%d.pb", g_get_tmp_dir(), getpid());
    simulate_to_file(simulation, path, truth);
    Curve *curve = curve_open(path, &(struct analysis_options){0}, NULL);
    unlink(path);
    g_assert(curve);
    return curve;
}

Assessment *simulate_assessment(const struct simulation *simulation)
{
    return assess(simulate_curve(simulation, NULL));
}
