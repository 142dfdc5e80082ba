/* The state of the host around a run. `root` is "" but in tests, which supply /proc and /sys. */
#pragma once

#include "base/cpus.h"
#include "pirate/machine/cpu.h"
#include "proto/stream.h"

/* Steal time is summed over `cpus`; the frequency is that of `target_cpu`. `attached` is 0 for
 * a target that we launched. */
HostState host_state(const char *root, const cpu_set_t *cpus, int target_cpu, pid_t attached);

/* The CPUs' worth of time that our cgroups allow; INFINITY when there is no quota. */
double host_cpu_quota(const char *root);

/* By the CPU or, where that does not say, by the firmware. */
enum hypervisor host_hypervisor(const char *root, enum hypervisor by_cpu);

enum { MAX_PACKAGES = 16 };

/* Energy of the CPU packages, by powercap. It must be read more often than its counters wrap,
 * which takes some minutes. */
struct energy_meter {
    const char *root;
    size_t packages;
    int zone[MAX_PACKAGES];
    uint64_t last_uj[MAX_PACKAGES], range_uj[MAX_PACKAGES];
    uint64_t total_uj;
};

/* With no readable zone, packages is 0. */
struct energy_meter energy_start(const char *root);
void energy_update(struct energy_meter *meter);
