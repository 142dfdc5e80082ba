/* Sets of CPUs, by the operating system's numbers. */
#pragma once

#include "base/error.h"

#include <sched.h>

/* Fills list, which has room for CPU_SETSIZE; returns the count. */
size_t cpus_list(const cpu_set_t *cpus, uint32_t *list);

/* -1 for an empty set. */
int cpus_first(const cpu_set_t *cpus);

/* "0-3,8", to be freed. */
char *cpus_text(const cpu_set_t *cpus);
char *cpu_list_text(const uint32_t *cpus, size_t count);

/* Pins the calling thread, and checks that it arrived. */
bool pin_to_cpu(int cpu);

/* Its first thread; 0 is the calling one. */
bool pin_process(pid_t process, int cpu);
