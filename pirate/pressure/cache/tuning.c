#include "pirate/pressure/cache/tuning.h"

#include <math.h>
#include <string.h>

enum { KERNEL_ROUNDS = 5, CAPACITY_TRIALS = 6, INSPECTIONS = 4 };

/* By less than this, one trial cannot tell two kernels apart. */
static const double CLEARLY_MORE = 1.06;

uint64_t tuning_bytes(const struct placement *placement, uint64_t largest_bytes)
{
    /* Hard enough for kernels to differ, and no more than one core could keep. */
    const uint64_t MOST_PER_PIRATE = 24 << 20;
    uint64_t hard_bytes =
        MIN(placement->cache.size_bytes / 8 * 5, MOST_PER_PIRATE * CPU_COUNT(&placement->pirates));
    return MIN(largest_bytes, hard_bytes);
}

void wait_until_filled(uint64_t bytes)
{
    /* A pass from memory, and several more from the cache. */
    const uint64_t BYTES_PER_US = 10000;
    g_usleep(bytes / BYTES_PER_US);
}

static double held_in_trial(Crew *crew, const struct placement *placement, uint64_t bytes)
{
    double cached = 0, probes = 0;
    crew_take(crew, bytes);
    crew_inspect(crew); /* its answer waits for any new pages */
    wait_until_filled(bytes / crew_size(crew));
    for (int i = 0; i < INSPECTIONS; i++) {
        struct inspection found = crew_inspect(crew);
        cached += (double)found.hits * (double)found.walked_bytes;
        probes += found.probes;
    }
    return probes > 0 ? fmax(0, cached / probes - (double)placement->extra_bytes) : 0;
}

static double held_by(Crew *crew, const struct placement *placement, uint64_t bytes,
                      enum kernel_id id)
{
    crew_use_kernel(crew, &KERNELS[id]);
    return held_in_trial(crew, placement, bytes);
}

enum kernel_id first_kernel(struct cpu_identity cpu)
{
    /* A Xeon drops lines that were prefetched and never loaded, at any size, and too fitfully for
     * a short trial to show. */
    return strcmp(cpu.vendor, "GenuineIntel") == 0 ? KERNEL_MIXED : KERNEL_PACED;
}

void choose_kernel(Crew *crew, const struct placement *placement, uint64_t largest_bytes,
                   enum kernel_id first)
{
    uint64_t bytes = tuning_bytes(placement, largest_bytes);
    enum kernel_id best = crew_latency(crew)->batch ? first : KERNEL_LOADS;
    double held = best == first ? held_by(crew, placement, bytes, best) : 0;
    for (enum kernel_id id = best + 1; id < KERNEL_PLAIN; id++) {
        /* Neighbours make any one trial noisy, so a challenger must win every round. */
        int wins = 0;
        while (wins < KERNEL_ROUNDS && CLEARLY_MORE * held <= (double)bytes &&
               held_by(crew, placement, bytes, id) > CLEARLY_MORE * held) {
            best = ++wins == KERNEL_ROUNDS ? id : best;
            held = held_by(crew, placement, bytes, best);
        }
    }
    crew_use_kernel(crew, &KERNELS[best]);
}

uint64_t measure_capacity(Crew *crew, const struct placement *placement, uint64_t largest_bytes)
{
    const double ALL = 0.97, MOST = 0.85, STEP_UP = 1.25,
                 SAME = 0.05; /* shares of what was asked */
    double asked = (double)tuning_bytes(placement, largest_bytes), most = 0;
    for (int trial = 0; crew_latency(crew)->batch && trial < CAPACITY_TRIALS; trial++) {
        double held = held_in_trial(crew, placement, (uint64_t)asked);
        most = fmax(most, held);
        /* Past its limit a pirate holds less than it could, so the search comes back down. */
        double next = held > ALL * asked    ? fmin(asked * STEP_UP, (double)largest_bytes)
                      : held > MOST * asked ? asked
                                            : (asked + most) / 2;
        if (fabs(next - asked) < SAME * asked)
            break;
        asked = next;
    }
    return (uint64_t)most;
}
