#include "pirate/machine/placement.h"

#include "base/text.h"

#include <string.h>

/* About what one core can sweep often enough to keep. */
static const uint64_t BYTES_PER_PIRATE = 16 << 20;
static const uint64_t MAX_CACHE_BYTES = UINT32_MAX; /* the stream's sizes are 32 bits */
enum { USUAL_LINE_BYTES = 64 };

#define EACH_CPU(cpu, set)                                                                         \
    for (int(cpu) = 0; (cpu) < CPU_SETSIZE; (cpu)++)                                               \
        if (CPU_ISSET(cpu, set))

static cpu_set_t without(const cpu_set_t *set, const cpu_set_t *removed)
{
    cpu_set_t rest;
    CPU_AND(&rest, set, removed);
    CPU_XOR(&rest, set, &rest);
    return rest;
}

static cpu_set_t close_to(const Topology *topology, const cpu_set_t *cpus)
{
    cpu_set_t close;
    CPU_ZERO(&close);
    EACH_CPU (cpu, cpus) {
        struct neighbourhood around = topology_around(topology, cpu);
        CPU_OR(&close, &close, &around.close);
    }
    return close;
}

static cpu_set_t pirate_candidates(const Topology *topology, const cpu_set_t *target, bool siblings)
{
    cpu_set_t sharing = topology_around(topology, cpus_first(target)).sharing;
    cpu_set_t barred = siblings ? *target : close_to(topology, target);
    CPU_AND(&sharing, &sharing, topology_available(topology));
    return without(&sharing, &barred);
}

static bool check_available(const Topology *topology, const cpu_set_t *cpus, const char *flag,
                            GError **error)
{
    cpu_set_t missing = without(cpus, topology_available(topology));
    g_autofree char *available = cpus_text(topology_available(topology));
    return CPU_COUNT(&missing) == 0 ||
           fail(error, "CPU %d (%s) is not available; the available CPUs are %s",
                cpus_first(&missing), flag, available);
}

/* In order: room for pirates, a fast core, a large cache, and away from CPU 0's interrupts. */
static uint64_t merit_as_target(const Topology *topology, const struct placement_request *request,
                                int cpu)
{
    cpu_set_t alone;
    CPU_ZERO(&alone);
    CPU_SET(cpu, &alone);
    uint64_t room = 0;
    for (int siblings = 0; siblings < 2; siblings++) {
        cpu_set_t candidates = pirate_candidates(topology, &alone, siblings);
        cpu_set_t misplaced = without(&request->pirates, &candidates);
        room += CPU_COUNT(&candidates) > 0 && CPU_COUNT(&misplaced) == 0;
    }
    struct neighbourhood around = topology_around(topology, cpu);
    return 1 + (room << 60 | (uint64_t)around.speed << 48 | around.cache.size_bytes << 2 |
                (uint64_t)!CPU_ISSET(0, &around.close) << 1 | (cpu != 0));
}

static bool choose_target(const Topology *topology, const struct placement_request *request,
                          const cpu_set_t *within, cpu_set_t *target, GError **error)
{
    cpu_set_t choice = without(topology_available(topology), &request->pirates);
    if (within)
        CPU_AND(&choice, &choice, within);
    uint64_t best = 0;
    EACH_CPU (cpu, &choice) {
        uint64_t merit = merit_as_target(topology, request, cpu);
        if (merit <= best)
            continue;
        best = merit;
        CPU_ZERO(target);
        CPU_SET(cpu, target);
    }
    return best > 0 ||
           fail(error, "no CPU is left for the target; give -C fewer, or name one with -c");
}

static bool settle_geometry(const struct neighbourhood *around, const struct geometry *given,
                            struct geometry *cache, GError **error)
{
    cache->size_bytes = given->size_bytes ? given->size_bytes : around->cache.size_bytes;
    cache->ways = given->ways ? given->ways : around->cache.ways;
    cache->line_bytes = given->line_bytes ? given->line_bytes : around->cache.line_bytes;
    if (cache->line_bytes == 0)
        cache->line_bytes = USUAL_LINE_BYTES;
    if (cache->size_bytes == 0)
        return fail(
            error,
            "the machine reports no cache that the target's core shares with others; if it has "
            "one, as an Ampere Altra does, supply it, as in --cache-size=32M --cache-ways=16");
    if (cache->size_bytes > MAX_CACHE_BYTES || cache->size_bytes < 64 << 10)
        return fail(error,
                    "a cache must be at least 64 KiB and under 4 GiB, and this one is %s; correct "
                    "it with --cache-size",
                    text_bytes((double)cache->size_bytes).text);
    if (cache->size_bytes / MAX(cache->ways, 1) < cache->line_bytes)
        return fail(error, "%u ways do not fit the cache; correct --cache-ways", cache->ways);
    return true;
}

/* What QEMU tells a guest of a generic CPU model, whatever the host has. No real CPU is like it. */
static bool is_generic(const struct neighbourhood *around)
{
    return around->cache.size_bytes == 16 << 20 && around->cache.ways == 16 &&
           around->private_bytes == 4 << 20;
}

bool place_target(const Topology *topology, const struct placement_request *request,
                  const cpu_set_t *within, struct placement *placement, GError **error)
{
    *placement = (struct placement){.target = request->target};
    if (CPU_COUNT(topology_available(topology)) < 2)
        return fail(error, "only one CPU is available, and the target and a pirate need one each; "
                           "widen taskset or the container's cpuset, or use a larger machine");
    if (!check_available(topology, &request->target, "-c", error) ||
        !check_available(topology, &request->pirates, "-C", error))
        return false;
    if (CPU_COUNT(&request->target) == 0 &&
        !choose_target(topology, request, within, &placement->target, error))
        return false;

    struct neighbourhood around = topology_around(topology, cpus_first(&placement->target));
    cpu_set_t outside = without(&placement->target, &around.sharing);
    g_autofree char *sharing = cpus_text(&around.sharing);
    if (CPU_COUNT(&outside))
        return fail(error, "CPUs %d and %d do not share a last-level cache; give -c CPUs among %s",
                    cpus_first(&placement->target), cpus_first(&outside), sharing);
    EACH_CPU (cpu, &placement->target)
        placement->mixed_cores |= topology_around(topology, cpu).speed != around.speed;
    placement->size_is_generic = !request->geometry.size_bytes && is_generic(&around);
    return settle_geometry(&around, &request->geometry, &placement->cache, error);
}

static bool refuse_no_room(const Topology *topology, const cpu_set_t *target, GError **error)
{
    g_autofree char *cpus = cpus_text(target);
    cpu_set_t siblings = pirate_candidates(topology, target, true);
    if (CPU_COUNT(&siblings))
        return fail(error,
                    "the only other CPUs under the cache of CPU %s share its core or its "
                    "private caches; --allow-sibling uses them, and takes those caches too",
                    cpus);
    return fail(error,
                "no other available CPU shares the last-level cache of CPU %s, so there is "
                "none for a pirate; choose other CPUs with -c, or another machine",
                cpus);
}

static bool check_given_pirates(const Topology *topology, const struct placement_request *request,
                                const cpu_set_t *target, const cpu_set_t *candidates,
                                GError **error)
{
    cpu_set_t wrong = without(&request->pirates, candidates), close = close_to(topology, target);
    g_autofree char *usable = cpus_text(candidates);
    int cpu = cpus_first(&wrong);
    if (request->pirate_count && request->pirate_count != (size_t)CPU_COUNT(&request->pirates))
        return fail(error, "-j asks for %zu pirates but -C names %d CPUs; give one of the two",
                    request->pirate_count, CPU_COUNT(&request->pirates));
    if (cpu < 0)
        return true;
    if (CPU_ISSET(cpu, target))
        return fail(error,
                    "CPU %d is the target's, so a pirate cannot run there; give -C one of %s", cpu,
                    usable);
    if (CPU_ISSET(cpu, &close))
        return fail(error,
                    "CPU %d shares a core or a private cache with the target; give -C one "
                    "of %s, or add --allow-sibling",
                    cpu, usable);
    return fail(error, "CPU %d is not under the target's last-level cache; give -C one of %s", cpu,
                usable);
}

/* In order: clear of the target, a core of its own, fast, its own private cache, not CPU 0. */
static int next_pirate(const Topology *topology, const struct placement *placement,
                       const cpu_set_t *candidates)
{
    cpu_set_t near_target = close_to(topology, &placement->target);
    cpu_set_t near_pirates = close_to(topology, &placement->pirates);
    cpu_set_t unused = without(candidates, &placement->pirates);
    int best_cpu = -1, best = -1;
    EACH_CPU (cpu, &unused) {
        struct neighbourhood around = topology_around(topology, cpu);
        CPU_AND(&around.core, &around.core, &placement->pirates);
        int merit = !CPU_ISSET(cpu, &near_target) << 20 | (CPU_COUNT(&around.core) == 0) << 19 |
                    around.speed << 2 | !CPU_ISSET(cpu, &near_pirates) << 1 |
                    !CPU_ISSET(0, &around.close);
        if (merit > best) {
            best = merit;
            best_cpu = cpu;
        }
    }
    return best_cpu;
}

static void choose_pirates(const Topology *topology, size_t count, bool needed,
                           const cpu_set_t *candidates, struct placement *placement)
{
    cpu_set_t near_target = close_to(topology, &placement->target);
    for (size_t placed = 0; placed < count; placed++) {
        int cpu = next_pirate(topology, placement, candidates);
        if (cpu < 0)
            return;
        cpu_set_t core = topology_around(topology, cpu).core;
        CPU_AND(&core, &core, &placement->pirates);
        /* A second thread on one core holds no more than the first. */
        if (placed > 0 && !needed && (CPU_COUNT(&core) || CPU_ISSET(cpu, &near_target)))
            return;
        CPU_SET(cpu, &placement->pirates);
    }
}

static void count_private_caches(const Topology *topology, struct placement *placement)
{
    cpu_set_t counted, near_target = close_to(topology, &placement->target);
    CPU_ZERO(&counted);
    EACH_CPU (cpu, &placement->pirates) {
        struct neighbourhood around = topology_around(topology, cpu);
        placement->private_bytes = MAX(placement->private_bytes, around.private_bytes);
        placement->sibling |= CPU_ISSET(cpu, &near_target);
        if (!around.inclusive && !CPU_ISSET(cpu, &counted))
            placement->extra_bytes += around.private_bytes;
        CPU_OR(&counted, &counted, &around.close);
    }
}

bool place_pirates(const Topology *topology, const struct placement_request *request,
                   uint64_t largest_bytes, struct placement *placement, GError **error)
{
    cpu_set_t candidates = pirate_candidates(topology, &placement->target, request->allow_sibling);
    size_t room = MIN(CPU_COUNT(&candidates), MAX_PIRATES);
    size_t asked = MAX(request->pirate_count, (size_t)CPU_COUNT(&request->pirates));
    if (room == 0)
        return refuse_no_room(topology, &placement->target, error);
    if (CPU_COUNT(&request->pirates) &&
        !check_given_pirates(topology, request, &placement->target, &candidates, error))
        return false;
    if (asked > room)
        return fail(error,
                    "there is room for %zu pirate%s under the target's cache, not %zu; use "
                    "-j %zu",
                    room, room == 1 ? "" : "s", asked, room);

    /* Pirates spin, so each uses up a whole CPU of a quota, and the target needs one too. */
    size_t affordable =
        request->cpu_quota > 0 ? (size_t)CLAMP(request->cpu_quota - 1, 1, MAX_PIRATES) : room;
    if (asked > affordable)
        return fail(error,
                    "a CPU quota of %.2f runs the target and %zu pirate%s, not %zu; ask for fewer, "
                    "or raise the quota",
                    request->cpu_quota, affordable, affordable == 1 ? "" : "s", asked);
    room = MIN(room, affordable);
    placement->pirates = request->pirates;
    size_t needed = MAX((largest_bytes + BYTES_PER_PIRATE - 1) / BYTES_PER_PIRATE, 1);
    if (CPU_COUNT(&request->pirates) == 0)
        choose_pirates(topology, asked ? asked : MIN(needed, room), asked > 0, &candidates,
                       placement);
    count_private_caches(topology, placement);
    return true;
}

void place_client(const Topology *topology, bool shares_room, struct placement *placement)
{
    cpu_set_t sharing = topology_around(topology, cpus_first(&placement->target)).sharing, taken;
    placement->client = without(topology_available(topology), &sharing);
    if (CPU_COUNT(&placement->client) > 0)
        return;
    CPU_OR(&taken, &placement->target, &placement->pirates);
    taken = close_to(topology, &taken);
    cpu_set_t room = without(topology_available(topology), &taken);
    int wanted = shares_room ? (CPU_COUNT(&room) + 1) / 2 : CPU_COUNT(&room);
    for (int cpu = CPU_SETSIZE; cpu-- > 0 && CPU_COUNT(&placement->client) < wanted;)
        if (CPU_ISSET(cpu, &room)) {
            cpu_set_t core = topology_around(topology, cpu).core;
            CPU_AND(&core, &core, &room);
            CPU_OR(&placement->client, &placement->client, &core);
        }
    if (CPU_COUNT(&placement->client) == 0)
        placement->client = placement->target;
}

void widen_target(const Topology *topology, const cpu_set_t *within, struct placement *placement)
{
    int speed = topology_around(topology, cpus_first(&placement->target)).speed;
    cpu_set_t clear = pirate_candidates(topology, &placement->pirates, false);
    CPU_AND(&clear, &clear, within);
    EACH_CPU (cpu, &clear)
        if (!CPU_ISSET(cpu, &placement->client) && topology_around(topology, cpu).speed == speed)
            CPU_SET(cpu, &placement->target);
}
