#include "pirate/machine/topology.h"

#include <hwloc.h>
#include <hwloc/glibc-sched.h>

struct topology {
    hwloc_topology_t hwloc;
    cpu_set_t available;
    bool this_machine;
};

static cpu_set_t cpus_of(const Topology *topology, hwloc_const_cpuset_t set)
{
    cpu_set_t cpus;
    hwloc_cpuset_to_glibc_sched_affinity(topology->hwloc, set, &cpus, sizeof cpus);
    return cpus;
}

/* They describe devices, and take longer to load than all the rest. */
static bool init_without_plugins(hwloc_topology_t *hwloc)
{
    static const char VARIABLE[] = "HWLOC_PLUGINS_PATH";
    bool ours = !getenv(VARIABLE) && !getenv("HWLOC_XMLFILE") && setenv(VARIABLE, "", true) == 0;
    bool ready = hwloc_topology_init(hwloc) == 0;
    if (ours)
        unsetenv(VARIABLE);
    return ready;
}

Topology *topology_load(GError **error)
{
    g_autoptr(Topology) topology = g_new0(Topology, 1);
    const char *saved = getenv("HWLOC_XMLFILE");
    /* Left to itself, hwloc loads the real machine when the file is bad. */
    if (!init_without_plugins(&topology->hwloc) ||
        (saved && hwloc_topology_set_xml(topology->hwloc, saved) != 0) ||
        /* A cpuset must not hide how caches and nodes are shared. */
        hwloc_topology_set_flags(topology->hwloc, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED) != 0 ||
        hwloc_topology_load(topology->hwloc) != 0) {
        if (saved)
            fail(error, "cannot load the topology HWLOC_XMLFILE=%s; correct it or unset it", saved);
        else
            fail(error, "cannot read this machine's topology: %s; is /sys mounted?",
                 g_strerror(errno));
        return NULL;
    }
    topology->this_machine =
        !saved && !getenv("HWLOC_SYNTHETIC") && hwloc_topology_is_thissystem(topology->hwloc);
    topology->available = cpus_of(topology, hwloc_topology_get_allowed_cpuset(topology->hwloc));

    /* hwloc follows the cpuset, but not taskset. */
    cpu_set_t mask;
    if (!topology->this_machine)
        return g_steal_pointer(&topology);
    if (sched_getaffinity(0, sizeof mask, &mask) != 0) {
        fail(error, "this machine has more than %d CPUs, which is the limit", CPU_SETSIZE);
        return NULL;
    }
    CPU_AND(&topology->available, &topology->available, &mask);
    return g_steal_pointer(&topology);
}

void topology_free(Topology *topology)
{
    if (topology && topology->hwloc)
        hwloc_topology_destroy(topology->hwloc);
    g_free(topology);
}

bool topology_is_this_machine(const Topology *topology)
{
    return topology->this_machine;
}

const cpu_set_t *topology_available(const Topology *topology)
{
    return &topology->available;
}

/* Whether it is what a CPU's loads look in, and not a cache in front of one memory. */
static bool is_cpu_cache(hwloc_obj_t object)
{
    return hwloc_obj_type_is_dcache(object->type) &&
           g_strcmp0(object->subtype, "MemorySideCache") != 0;
}

/* With sub-NUMA clusters, a node's own memory is cached only in its part of the last level. */
static hwloc_obj_t cluster_within(hwloc_obj_t unit, hwloc_obj_t cache)
{
    for (hwloc_obj_t object = unit; object != cache; object = object->parent)
        if (object->memory_arity > 0 && !hwloc_bitmap_isequal(object->cpuset, cache->cpuset))
            return object;
    return NULL;
}

/* The smallest part of the machine that has other cores too. */
static hwloc_obj_t surroundings_of(hwloc_obj_t core, hwloc_obj_t package)
{
    hwloc_obj_t object = package;
    while (object->parent && hwloc_bitmap_isequal(object->cpuset, core->cpuset))
        object = object->parent;
    return object;
}

struct neighbourhood topology_around(const Topology *topology, int cpu)
{
    hwloc_obj_t unit = hwloc_get_pu_obj_by_os_index(topology->hwloc, cpu);
    g_assert(unit);
    hwloc_obj_t core = unit, last = NULL, below = NULL, package = NULL;
    for (hwloc_obj_t object = unit; object; object = object->parent) {
        if (object->type == HWLOC_OBJ_CORE)
            core = object;
        if (!package && (object->type == HWLOC_OBJ_PACKAGE || !object->parent))
            package = object;
        if (is_cpu_cache(object)) {
            below = last;
            last = object;
        }
    }
    g_assert(package);
    /* A cache of one core is no shared cache. Behind it there may be one that is not listed, as on
     * an Altra; and without firmware tables an Arm kernel lists such levels with no sizes. */
    hwloc_obj_t sharing = surroundings_of(core, package);
    if (last && hwloc_bitmap_isincluded(last->cpuset, core->cpuset) &&
        (last->attr->cache.size == 0 || !hwloc_bitmap_isequal(sharing->cpuset, core->cpuset))) {
        below = last;
        last = NULL;
    }
    hwloc_obj_t cluster = last ? cluster_within(unit, last) : NULL;
    struct neighbourhood around = {
        .private_bytes = below ? below->attr->cache.size : 0,
        .speed = MAX(hwloc_cpukinds_get_by_cpuset(topology->hwloc, unit->cpuset, 0), 0),
        .sharing = cpus_of(topology, (cluster ? cluster
                                      : last  ? last
                                              : sharing)
                                         ->cpuset),
        .close = cpus_of(topology, (below ? below : core)->cpuset),
        .core = cpus_of(topology, core->cpuset),
    };
    CPU_OR(&around.close, &around.close, &around.core);
    if (last) {
        around.cache =
            (struct geometry){last->attr->cache.size, MAX(last->attr->cache.associativity, 0),
                              last->attr->cache.linesize};
        around.inclusive = g_strcmp0(hwloc_obj_get_info_by_name(last, "Inclusive"), "1") == 0;
    }
    if (cluster)
        around.cache.size_bytes /= MAX(
            hwloc_get_nbobjs_inside_cpuset_by_depth(topology->hwloc, last->cpuset, cluster->depth),
            1);
    return around;
}

void topology_bind_memory(const Topology *topology, void *memory, size_t bytes, int cpu)
{
    /* Where this is denied, as in Docker, the pinned thread's first touch does the same. */
    hwloc_set_area_membind(topology->hwloc, memory, bytes,
                           hwloc_get_pu_obj_by_os_index(topology->hwloc, cpu)->nodeset,
                           HWLOC_MEMBIND_BIND, HWLOC_MEMBIND_BYNODESET);
}

static const char *cpu_info(const Topology *topology, int cpu, const char *key)
{
    const char *value = NULL;
    for (hwloc_obj_t object = hwloc_get_pu_obj_by_os_index(topology->hwloc, cpu); object && !value;
         object = object->parent)
        value = hwloc_obj_get_info_by_name(object, key);
    return value;
}

const char *topology_cpu_model(const Topology *topology, int cpu)
{
    return cpu_info(topology, cpu, "CPUModel");
}

struct cpu_identity topology_cpu_identity(const Topology *topology, int cpu)
{
    const char *vendor = cpu_info(topology, cpu, "CPUVendor");
    const char *family = cpu_info(topology, cpu, "CPUFamilyNumber");
    const char *model = cpu_info(topology, cpu, "CPUModelNumber");
    if (g_strcmp0(cpu_info(topology, cpu, "Architecture"), "aarch64") == 0)
        vendor = "Arm";
    return (struct cpu_identity){vendor ? vendor : "", family ? strtoul(family, NULL, 10) : 0,
                                 model ? strtoul(model, NULL, 10) : 0};
}
