#include "base/cpus.h"

#include <hwloc.h>
#include <stdlib.h>

size_t cpus_list(const cpu_set_t *cpus, uint32_t *list)
{
    size_t count = 0;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, cpus))
            list[count++] = cpu;
    return count;
}

int cpus_first(const cpu_set_t *cpus)
{
    uint32_t list[CPU_SETSIZE];
    return cpus_list(cpus, list) ? (int)list[0] : -1;
}

char *cpu_list_text(const uint32_t *cpus, size_t count)
{
    hwloc_bitmap_t set = hwloc_bitmap_alloc();
    char *text = NULL;
    for (size_t i = 0; i < count; i++)
        if (cpus[i] < CPU_SETSIZE) /* a damaged file may name any */
            hwloc_bitmap_set(set, cpus[i]);
    hwloc_bitmap_list_asprintf(&text, set);
    hwloc_bitmap_free(set);
    return text;
}

char *cpus_text(const cpu_set_t *cpus)
{
    uint32_t list[CPU_SETSIZE];
    return cpu_list_text(list, cpus_list(cpus, list));
}

bool pin_process(pid_t process, int cpu)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    return sched_setaffinity(process, sizeof one, &one) == 0;
}

bool pin_to_cpu(int cpu)
{
    return pin_process(0, cpu) && sched_getcpu() == cpu;
}
