#include "pirate/watch/whereabouts.h"

#include <stdlib.h>
#include <string.h>

/* -1 for a thread that has gone. */
static int cpu_of_thread(pid_t thread, bool *is_running)
{
    enum { STATE = 3, PROCESSOR = 39 }; /* as numbered in proc(5) */
    char text[1024];
    if (!read_small_file(text, sizeof text, "/proc/%d/task/%d/stat", thread, thread))
        return -1;
    const char *space = strrchr(text, ')');
    for (int field = STATE; space && field <= PROCESSOR; field++) {
        space = strchr(space + 1, ' ');
        *is_running = field == STATE ? space && space[1] == 'R' : *is_running;
    }
    long cpu = space ? strtol(space, NULL, 10) : -1;
    return cpu < CPU_SETSIZE ? (int)cpu : -1;
}

cpu_set_t cpus_of_tree(const Tree *tree, size_t *turn)
{
    enum { MOST_THREADS = 128 };
    cpu_set_t cpus;
    int last_used = -1;
    CPU_ZERO(&cpus);
    for (size_t i = 0; i < MIN(tree->threads->len, MOST_THREADS); i++) {
        bool is_running = false;
        int cpu = cpu_of_thread(pid_at(tree->threads, (*turn)++ % tree->threads->len), &is_running);
        last_used = cpu < 0 ? last_used : cpu;
        if (cpu >= 0 && is_running)
            CPU_SET(cpu, &cpus);
    }
    if (CPU_COUNT(&cpus) == 0 && last_used >= 0)
        CPU_SET(last_used, &cpus);
    return cpus;
}

int cpu_to_probe_from(const Topology *topology, int cpu, const cpu_set_t *busy, int preferred)
{
    struct neighbourhood around = topology_around(topology, cpu);
    int best = -1, best_rank = -1;
    for (int other = 0; other < CPU_SETSIZE; other++) {
        if (!CPU_ISSET(other, &around.sharing) || CPU_ISSET(other, &around.close) ||
            !CPU_ISSET(other, topology_available(topology)))
            continue;
        int rank = 2 * !CPU_ISSET(other, busy) + (other == preferred);
        best = rank >= best_rank ? other : best;
        best_rank = MAX(rank, best_rank);
    }
    return best;
}
