#include "pirate/counters/events.h"

#include "analysis/samples/counters.h"
#include "target/process/procfs.h"

#include <errno.h>
#include <hwloc.h>
#include <sys/syscall.h>
#include <unistd.h>

/* libpfm4 has its own copy of the kernel's header, which this keeps out. */
#define __PERFMON_PERF_EVENT_H__ /* NOLINT(bugprone-reserved-identifier) */
#include <perfmon/pfmlib_perf_event.h>

enum { PMU_TYPE_SHIFT = 32 };

uint32_t hybrid_pmu_type(const char *root, int cpu)
{
    g_autofree char *path = g_strconcat(root, "/sys/bus/event_source/devices", NULL);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    uint32_t type = 0, kinds = 0;
    char text[4096];
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        /* Only the PMU of a kind of core has this file. */
        if (!read_small_file(text, sizeof text, "%s/%s/cpus", path, name))
            continue;
        kinds++;
        if (hwloc_bitmap_list_sscanf(cpus, g_strchomp(text)) == 0 &&
            hwloc_bitmap_isset(cpus, cpu) &&
            read_small_file(text, sizeof text, "%s/%s/type", path, name))
            type = number_after(text, "");
    }
    hwloc_bitmap_free(cpus);
    return kinds > 1 ? type : 0;
}

/* On a hybrid CPU an event that names no PMU counts on the first kind of core only. */
static void aim_at_pmu(const struct pmu *pmu, struct perf_event_attr *attr)
{
    attr->size = sizeof *attr;
    if (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE)
        attr->config |= (uint64_t)pmu->type << PMU_TYPE_SHIFT;
    else if (attr->type == PERF_TYPE_RAW && pmu->type)
        attr->type = pmu->type;
}

struct event event_of(const struct pmu *pmu, const char *name, Role role, uint32_t type,
                      uint64_t config)
{
    struct event event = {.name = name, .role = role};
    event.attr.type = type;
    event.attr.config = config;
    event.attr.exclude_kernel = !pmu->counts_kernel;
    event.attr.exclude_hv = 1;
    aim_at_pmu(pmu, &event.attr);
    return event;
}

/* As in syscalls:sys_enter_sendto. libpfm4 knows them only where it was built to, and by debugfs.
 */
static bool parse_tracepoint(const struct pmu *pmu, const char *name, struct event *event,
                             GError **error)
{
    static const char *const folders[] = {"/sys/kernel/tracing", "/sys/kernel/debug/tracing"};
    g_autofree char *path = g_strdelimit(g_strdup(name), ":", '/');
    char id[32];
    bool listed = false;
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *events = g_strconcat(folders[i], "/events", NULL);
        listed |= access(events, X_OK) == 0;
        if (!read_small_file(id, sizeof id, "%s/%s/id", events, path))
            continue;
        *event = event_of(pmu, name, ROLE__OTHER, PERF_TYPE_TRACEPOINT, number_after(id, ""));
        event->attr.exclude_kernel = 0; /* where it fires */
        return true;
    }
    return listed ? fail(error,
                         "unknown event `%s`; `perf list` has the tracepoints, and other events go "
                         "by their libpfm4 names",
                         name)
                  : fail(error,
                         "`%s` is no event that libpfm4 knows, and tracepoints cannot be looked up "
                         "here: that takes root, and tracefs mounted at /sys/kernel/tracing",
                         name);
}

bool event_parse(const struct pmu *pmu, const char *name, struct event *event, GError **error)
{
    name = g_intern_string(name);
    if (g_str_has_prefix(name, "raw:")) {
        const char *digits = name + strlen("raw:");
        char *end;
        errno = 0;
        uint64_t config = strtoull(digits, &end, 0);
        *event = event_of(pmu, name, ROLE__OTHER, PERF_TYPE_RAW, config);
        bool octal =
            *digits == '0' && g_ascii_isdigit(digits[1]); /* hex without its 0x, no doubt */
        return (g_ascii_isdigit(*digits) && !octal && !*end && !errno) ||
               fail(error, "`%s` is not a raw event; write it as raw:0x412e", name);
    }
    *event = (struct event){.name = name, .role = role_of_event(name)};
    pfm_perf_encode_arg_t encoding = {.attr = &event->attr, .size = sizeof encoding};
    int result = pfm_initialize();
    if (result == PFM_SUCCESS)
        result = pfm_get_os_event_encoding(name, PFM_PLM3 | (pmu->counts_kernel ? PFM_PLM0 : 0),
                                           PFM_OS_PERF_EVENT, &encoding);
    aim_at_pmu(pmu, &event->attr);
    if (result != PFM_SUCCESS && g_regex_match_simple("^[a-z0-9_-]+:\\w+$", name, G_REGEX_RAW, 0))
        return parse_tracepoint(pmu, name, event, error);
    return result == PFM_SUCCESS ||
           fail(error,
                "unknown event `%s` (%s); use a libpfm4 name such as branch-misses or "
                "page-faults, or a code such as raw:0x412e",
                name, pfm_strerror(result));
}

struct llc_codes {
    uint32_t type;
    uint64_t accesses, misses, prefetch_misses;
    const char *names[MOST_LLC_EVENTS], *meaning;
};

static struct llc_codes zen_codes(unsigned family, unsigned model)
{
    /* Zen's generic cache-misses is L2's, and its L3 counters cannot follow a task. These count
     * fills of L1 by their source: 0x02 is the core's own L3, the higher bits lie beyond it. */
    bool zen3 = family == 0x19 && (model < 0x10 || (model >= 0x20 && model < 0x60));
    struct llc_codes codes = {
        PERF_TYPE_RAW,
        0xde44,
        0xdc44,
        0x1f72,
        {"L1_FILLS_FROM_BEYOND_L2", "L1_FILLS_FROM_BEYOND_L3", "L2_PREFETCHES_FROM_BEYOND_L3"},
        "fills of L1 from beyond the core's L3; L2 prefetches are in the fetch ratio"};
    if (family == 0x17 || zen3) {
        codes.accesses = zen3 ? 0x5e44 : 0x5a43;
        codes.misses = zen3 ? 0x5c44 : 0x5843;
        codes.prefetch_misses = 0xff72;
    }
    return codes;
}

static struct llc_codes llc_codes(const struct cpu_identity *cpu)
{
    const uint64_t LAST_LEVEL_READS = PERF_COUNT_HW_CACHE_LL | PERF_COUNT_HW_CACHE_OP_READ << 8;
    if (strcmp(cpu->vendor, "GenuineIntel") == 0)
        return (struct llc_codes){PERF_TYPE_RAW,
                                  0x4f2e,
                                  0x412e,
                                  0,
                                  {"LLC_REFERENCES", "LLC_MISSES"},
                                  "requests that missed the L3, L1 and L2 prefetches included"};
    if (strcmp(cpu->vendor, "AuthenticAMD") == 0 && cpu->family >= 0x17 && cpu->family <= 0x1a)
        return zen_codes(cpu->family, cpu->model);
    if (strcmp(cpu->vendor, "Arm") == 0)
        return (struct llc_codes){PERF_TYPE_HW_CACHE,
                                  LAST_LEVEL_READS,
                                  LAST_LEVEL_READS | PERF_COUNT_HW_CACHE_RESULT_MISS << 16,
                                  0,
                                  {"LLC-loads", "LLC-load-misses"},
                                  "reads that missed the last level; writes are left out"};
    return (struct llc_codes){0};
}

size_t llc_events(const struct pmu *pmu, struct event events[MOST_LLC_EVENTS])
{
    struct llc_codes codes = llc_codes(&pmu->cpu);
    const uint64_t configs[] = {codes.accesses, codes.misses, codes.prefetch_misses};
    size_t count = 0;
    for (; count < MOST_LLC_EVENTS && codes.names[count]; count++) {
        events[count] = event_of(pmu, codes.names[count], ROLE__LLC_ACCESSES + count, codes.type,
                                 configs[count]);
        events[count].optional = true;
        events[count].meaning = events[count].role == ROLE__LLC_MISSES ? codes.meaning : NULL;
    }
    return count;
}

bool events_count_the_same(const struct event *a, const struct event *b)
{
    return a->attr.type == b->attr.type && a->attr.config == b->attr.config &&
           a->attr.config1 == b->attr.config1 && a->attr.config2 == b->attr.config2 &&
           a->attr.exclude_kernel == b->attr.exclude_kernel &&
           a->attr.exclude_user == b->attr.exclude_user;
}

bool event_is_hardware(const struct event *event)
{
    return event->attr.type != PERF_TYPE_SOFTWARE && event->attr.type != PERF_TYPE_TRACEPOINT;
}

int event_open(const struct perf_event_attr *attr, pid_t thread, int cpu, int leader)
{
    return (int)syscall(SYS_perf_event_open, attr, thread, cpu, leader, PERF_FLAG_FD_CLOEXEC);
}

char *explain_perf_error(int cause)
{
    char text[16];
    read_small_file(text, sizeof text, "/proc/sys/kernel/perf_event_paranoid");
    long paranoid = strtol(text, NULL, 10);
    if (cause == EACCES && paranoid > 2)
        return g_strdup_printf("kernel.perf_event_paranoid is %ld; `sudo sysctl "
                               "kernel.perf_event_paranoid=2` allows counters",
                               paranoid);
    if (cause == EACCES)
        return g_strdup_printf("permission is denied (kernel.perf_event_paranoid is %ld); the "
                               "process must be yours, and counting the kernel needs 1",
                               paranoid);
    if (cause == EPERM || cause == ENOSYS)
        return g_strdup("perf_event_open is blocked; in Docker, --cap-add=PERFMON allows it");
    if (cause == ENOENT || cause == EOPNOTSUPP || cause == ENODEV)
        return g_strdup("this machine has no such counter; a VM needs a virtual PMU for any");
    if (cause == EMFILE)
        return g_strdup("too many files are open; raise `ulimit -n`");
    return g_strdup(g_strerror(cause));
}
