#include "pirate/watch/whereabouts.h"

cpu_set_t cpus_of_tree(const Tree *tree, size_t *turn)
{
    enum { MOST_THREADS = 128 };
    cpu_set_t cpus;
    int last_used = -1;
    CPU_ZERO(&cpus);
    for (size_t i = 0; i < MIN(tree->threads->len, MOST_THREADS); i++) {
        struct process_status status;
        if (!thread_status(pid_at(tree->threads, (*turn)++ % tree->threads->len), &status) ||
            status.cpu >= CPU_SETSIZE)
            continue;
        last_used = (int)status.cpu;
        if (status.state == 'R')
            CPU_SET(last_used, &cpus);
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
