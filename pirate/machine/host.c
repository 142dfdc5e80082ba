#include "pirate/machine/host.h"

#include "base/clock.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void read_steal(const char *root, const cpu_set_t *cpus, HostState *state)
{
    enum { STEAL_FIELD = 8 };
    char line[512];
    g_autofree char *path = g_strconcat(root, "/proc/stat", NULL);
    FILE *file = fopen(path, "re");
    while (file && fgets(line, sizeof line, file) && g_str_has_prefix(line, "cpu")) {
        char *at = line + strlen("cpu");
        uint64_t ticks = 0;
        if (!g_ascii_isdigit(*at))
            continue;
        unsigned long cpu = strtoul(at, &at, 10);
        for (int field = 0; field < STEAL_FIELD; field++)
            ticks = strtoull(at, &at, 10);
        if (CPU_ISSET(cpu, cpus))
            FIELD_SET(state, steal_ns, state->steal_ns + ticks_to_ns(ticks));
    }
    if (file)
        fclose(file);
}

/* The folders of a process's CPU cgroup and of its ancestors, in version 1 or 2. */
static GPtrArray *cgroup_folders(const char *root, const char *process)
{
    GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
    char text[4096];
    read_small_file(text, sizeof text, "%s/proc/%s/cgroup", root, process);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) parts = g_strsplit(*line, ":", 3);
        /* One outside our cgroup namespace is not under the mount. */
        if (g_strv_length(parts) < 3 || g_str_has_prefix(parts[2], "/.."))
            continue;
        g_auto(GStrv) controllers = g_strsplit(parts[1], ",", -1);
        if (*parts[1] && !g_strv_contains((const char *const *)controllers, "cpu"))
            continue;
        if (strcmp(parts[2], "/") == 0)
            *parts[2] = '\0';
        for (char *end = strchr(parts[2], '\0'); end; end = strrchr(parts[2], '/')) {
            *end = '\0';
            g_ptr_array_add(folders,
                            g_strconcat(root, "/sys/fs/cgroup/", parts[1], parts[2], NULL));
        }
    }
    return folders;
}

/* Each level counts only what its own quota did. Returns whether any folder tells. */
static bool sum_throttling(const GPtrArray *folders, uint64_t *ns)
{
    char text[1024];
    bool known = false;
    for (size_t i = 0; i < folders->len; i++) {
        if (!read_small_file(text, sizeof text, "%s/cpu.stat", (char *)folders->pdata[i]))
            continue;
        *ns += number_after(text, "throttled_usec") * 1000 + number_after(text, "throttled_time");
        known = true;
    }
    return known;
}

static void read_throttling(const char *root, pid_t attached, HostState *state)
{
    g_autoptr(GPtrArray) ours = cgroup_folders(root, "self");
    state->has_throttled_ns = sum_throttling(ours, &state->throttled_ns);
    if (!attached)
        return;
    g_autofree char *number = g_strdup_printf("%d", attached);
    g_autoptr(GPtrArray) its_own = cgroup_folders(root, number);
    for (size_t i = its_own->len; i-- > 0;)
        if (g_ptr_array_find_with_equal_func(ours, its_own->pdata[i], g_str_equal, NULL))
            g_ptr_array_remove_index(its_own, i);
    state->has_target_throttled_ns = sum_throttling(its_own, &state->target_throttled_ns);
}

HostState host_state(const char *root, const cpu_set_t *cpus, int target_cpu, pid_t attached)
{
    HostState state = HOST_STATE__INIT;
    char text[128];
    if (read_small_file(text, sizeof text, "%s/proc/loadavg", root))
        FIELD_SET(&state, load, g_ascii_strtod(text, NULL));
    if (read_small_file(text, sizeof text,
                        "%s/sys/devices/system/cpu/cpu%d/cpufreq/scaling_cur_freq", root,
                        target_cpu))
        FIELD_SET(&state, frequency_khz, number_after(text, ""));
    read_steal(root, cpus, &state);
    read_throttling(root, attached, &state);
    return state;
}

double host_cpu_quota(const char *root)
{
    g_autoptr(GPtrArray) folders = cgroup_folders(root, "self");
    double least = INFINITY;
    for (size_t i = 0; i < folders->len; i++) {
        const char *folder = folders->pdata[i];
        char quota[64], period[64] = "";
        if (!read_small_file(quota, sizeof quota, "%s/cpu.max", folder)) {
            read_small_file(quota, sizeof quota, "%s/cpu.cfs_quota_us", folder);
            read_small_file(period, sizeof period, "%s/cpu.cfs_period_us", folder);
        }
        double period_us = (double)(*period ? number_after(period, "") : number_after(quota, " "));
        if (g_ascii_isdigit(*quota) && period_us > 0)
            least = fmin(least, (double)number_after(quota, "") / period_us);
    }
    return least;
}

enum hypervisor host_hypervisor(const char *root, enum hypervisor by_cpu)
{
    static const char GUESTS[] = "kvm|qemu|virt|vmware|xen|bochs|parallels|bhyve|openstack|"
                                 "amazon ec2|google|alibaba|cloud|droplet|hetzner|scaleway";
    char vendor[128], product[128], board[128], text[16];
    if (by_cpu != HYPERVISOR_UNKNOWN)
        return by_cpu;
    if (read_small_file(text, sizeof text, "%s/sys/hypervisor/type", root) ||
        read_small_file(text, sizeof text, "%s/proc/device-tree/hypervisor/compatible", root))
        return HYPERVISOR_PRESENT;
    read_small_file(vendor, sizeof vendor, "%s/sys/class/dmi/id/sys_vendor", root);
    read_small_file(product, sizeof product, "%s/sys/class/dmi/id/product_name", root);
    read_small_file(board, sizeof board, "%s/proc/device-tree/compatible", root);
    g_autofree char *names = g_strconcat(vendor, product, board, NULL);
    if (!*names)
        return HYPERVISOR_UNKNOWN;
    /* Clouds that rent whole machines keep their own name on them. */
    return !strstr(product, "metal") &&
                   g_regex_match_simple(GUESTS, names, G_REGEX_CASELESS | G_REGEX_RAW, 0)
               ? HYPERVISOR_PRESENT
               : HYPERVISOR_ABSENT;
}

static bool read_zone(const char *root, int zone, const char *name, char *text, size_t room)
{
    return read_small_file(text, room, "%s/sys/class/powercap/intel-rapl:%d/%s", root, zone, name);
}

struct energy_meter energy_start(const char *root)
{
    struct energy_meter meter = {.root = root};
    char text[64];
    for (int zone = 0; zone < MAX_PACKAGES && read_zone(root, zone, "name", text, sizeof text);
         zone++) {
        if (!g_str_has_prefix(text, "package") ||
            !read_zone(root, zone, "energy_uj", text, sizeof text))
            continue;
        meter.zone[meter.packages] = zone;
        meter.last_uj[meter.packages] = number_after(text, "");
        read_zone(root, zone, "max_energy_range_uj", text, sizeof text);
        meter.range_uj[meter.packages++] = number_after(text, "");
    }
    return meter;
}

void energy_update(struct energy_meter *meter)
{
    char text[64];
    for (size_t i = 0; i < meter->packages; i++) {
        if (!read_zone(meter->root, meter->zone[i], "energy_uj", text, sizeof text))
            continue;
        uint64_t now_uj = number_after(text, "");
        meter->total_uj +=
            now_uj - meter->last_uj[i] + (now_uj < meter->last_uj[i] ? meter->range_uj[i] : 0);
        meter->last_uj[i] = now_uj;
    }
}
