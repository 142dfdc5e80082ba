#include "pirate/watch/watch.h"

#include "pirate/watch/whereabouts.h"

#include <math.h>

enum { INTERVAL, TOTAL, PERIODS };

/* The sensor under one cache. */
struct station {
    Sensor *sensor;
    struct neighbourhood around;
    int cpu; /* that it probes from; -1 before it has begun */
    struct window_sums sums[PERIODS];
    double turns[PERIODS]; /* in which the tree was under this cache */
};

struct watch {
    const Topology *topology;
    Tree *tree;
    struct way_in way;
    GArray *stations;
    size_t thread_turn;
    struct period {
        uint64_t began_ns, cpu_ns;
        double turns;
    } periods[PERIODS];
    uint64_t turn_ns, turn_cpu_ns; /* at the latest turn */
};

#define EACH_STATION(station, watch)                                                               \
    for (struct station * (station) = (struct station *)(watch)->stations->data;                   \
         (station) &&                                                                              \
         (station) < (struct station *)(watch)->stations->data + (watch)->stations->len;           \
         (station)++)

Watch *watch_new(const Topology *topology, Tree *tree, struct way_in way)
{
    tree_scan(tree, true);
    tree_account(tree);
    struct period start = {monotonic_ns(), tree->usage.cpu_ns};
    Watch *watch = g_new(Watch, 1);
    *watch = (Watch){topology,
                     tree,
                     way,
                     g_array_new(false, false, sizeof(struct station)),
                     .periods = {start, start},
                     start.began_ns,
                     start.cpu_ns};
    return watch;
}

void watch_free(Watch *watch)
{
    if (!watch)
        return;
    EACH_STATION (station, watch)
        sensor_free(station->sensor);
    g_array_unref(watch->stations);
    g_free(watch);
}

static struct station *station_for(Watch *watch, int cpu)
{
    EACH_STATION (station, watch)
        if (CPU_ISSET(cpu, &station->around.sharing))
            return station;
    g_array_append_val(watch->stations,
                       ((struct station){NULL, topology_around(watch->topology, cpu), -1}));
    return &g_array_index(watch->stations, struct station, watch->stations->len - 1);
}

static bool move_station(const Watch *watch, struct station *station, int cpu, GError **error)
{
    struct way_in way = watch->way;
    way.cpu = station->cpu = cpu;
    if (station->sensor) {
        sensor_move(station->sensor, cpu);
        return true;
    }
    if (!(station->sensor = sensor_for(station->around, error)))
        return false;
    sensor_begin_run(station->sensor, way);
    return true;
}

static bool visit(Watch *watch, int cpu, const cpu_set_t *busy, uint64_t *rest_ns, GError **error)
{
    /* With no free CPU, a window takes its time from the processes. */
    const double FREE_RESTS = 2, TAKEN_SHARE = 0.007;
    struct station *station = station_for(watch, cpu);
    int from = cpu_to_probe_from(watch->topology, cpu, busy, station->cpu);
    if (from < 0)
        return fail(error, "no other core shares the cache of CPU %d; allow pirate two that do",
                    cpu);
    for (int period = 0; period < PERIODS; period++)
        station->turns[period]++;
    if (!pin_to_cpu(from))
        return system_error(error, "cannot run on CPU %d", from);
    if (from != station->cpu && !move_station(watch, station, from, error))
        return false;
    g_autoptr(GArray) no_ranges = g_array_new(false, false, sizeof(struct named_range));
    sensor_brief(station->sensor, watch->tree, no_ranges);
    struct window_sums found = probe_a_window(station->sensor, cpu);
    for (int period = 0; period < PERIODS; period++) {
        occupancy_pool(&station->sums[period].held, &found.held);
        touches_pool(&station->sums[period].touches, &found.touches);
    }
    *rest_ns += (uint64_t)(WINDOW_NS * (CPU_ISSET(from, busy) ? 1 / TAKEN_SHARE / CPU_COUNT(busy)
                                                              : FREE_RESTS));
    return true;
}

bool watch_take_turn(Watch *watch, uint64_t *rest_ns, GError **error)
{
    const double IDLE_CPUS = 0.01;
    tree_scan(watch->tree, false);
    tree_account(watch->tree);
    uint64_t now_ns = monotonic_ns(), cpu_ns = watch->tree->usage.cpu_ns;
    bool is_idle =
        (double)(cpu_ns - watch->turn_cpu_ns) < IDLE_CPUS * (double)(now_ns - watch->turn_ns);
    watch->turn_ns = now_ns;
    watch->turn_cpu_ns = cpu_ns;
    for (int period = 0; period < PERIODS; period++)
        watch->periods[period].turns++;
    if (is_idle)
        return true;
    cpu_set_t busy = cpus_of_tree(watch->tree, &watch->thread_turn), visited;
    CPU_ZERO(&visited);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, &busy) || CPU_ISSET(cpu, &visited))
            continue;
        if (!CPU_ISSET(cpu, topology_available(watch->topology)))
            return fail(
                error, "the process runs on CPU %d, where pirate may not; widen its affinity", cpu);
        if (!visit(watch, cpu, &busy, rest_ns, error))
            return false;
        CPU_OR(&visited, &visited, &station_for(watch, cpu)->around.sharing);
    }
    return true;
}

static void add_share(struct misses *sum, struct misses more, double share)
{
    more = misses_times(more, share);
    *sum = (struct misses){sum->value + more.value, sum->low + more.low, sum->high + more.high};
}

/* A cache counts for the share of the turns in which the tree was busy under it. */
static struct reading read_period(const Watch *watch, int period)
{
    const double TOO_BRIEF_TO_MATTER = 0.05;
    const struct period *whole = &watch->periods[period];
    double none = whole->turns > 0 ? 0 : NAN;
    struct reading reading = {(double)(watch->turn_cpu_ns - whole->cpu_ns) /
                                  ((double)watch->turn_ns - (double)whole->began_ns),
                              {none, none, none},
                              {none, none, none}};
    EACH_STATION (station, watch) {
        const struct window_sums *sums = &station->sums[period];
        double share = station->turns[period] / whole->turns;
        if (!(share > 0) ||
            (sums->held.weight == 0 && share < TOO_BRIEF_TO_MATTER && watch->stations->len > 1))
            continue;
        struct occupancy held = occupancy_estimate(
            &sums->held,
            &(struct occupancy_controls){.private_bytes = (double)station->around.private_bytes,
                                         .all_caches_bytes = INFINITY});
        add_share(&reading.held_bytes, (struct misses){held.bytes, held.low_bytes, held.high_bytes},
                  share);
        add_share(&reading.misses_per_s, misses_per_second(&sums->touches, true), share);
    }
    return reading;
}

struct reading watch_read_interval(Watch *watch)
{
    struct reading reading = read_period(watch, INTERVAL);
    watch->periods[INTERVAL] = (struct period){watch->turn_ns, watch->turn_cpu_ns};
    EACH_STATION (station, watch) {
        station->sums[INTERVAL] = (struct window_sums){{0}};
        station->turns[INTERVAL] = 0;
    }
    return reading;
}

struct reading watch_read_total(const Watch *watch)
{
    return read_period(watch, TOTAL);
}

Finding *watch_obstacle(const Watch *watch)
{
    Finding *obstacle = NULL;
    EACH_STATION (station, watch)
        obstacle = obstacle || !station->sensor ? obstacle : sensor_obstacle(station->sensor);
    return obstacle;
}
