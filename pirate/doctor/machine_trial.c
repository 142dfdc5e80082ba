#include "pirate/doctor/machine_trial.h"

#include "base/statistics.h"
#include "pirate/pressure/cache/tuning.h"

#include <math.h>
#include <unistd.h>

enum { CHECKS = 60, STEPS = 6000000, CAPACITY_TRIALS = 5 };
static const uint64_t REUNITE_NS = 20000000;

/* It also keeps this CPU as busy as a target would. */
static double time_computation(void)
{
    uint64_t began_ns = monotonic_ns(), state = began_ns;
    for (int i = 0; i < STEPS; i++) {
        state = state * state + 1;
        __asm__ volatile("" : "+r"(state));
    }
    return (double)(monotonic_ns() - began_ns);
}

static double share_together(Rig *rig, bool retry, double times[CHECKS])
{
    double together = 0;
    for (size_t i = 0; i < CHECKS && !signals_interrupted(&rig->signals); i++) {
        times[i] = time_computation();
        struct inspection found = pool_inspect(rig->pool);
        if (!found.checked)
            together = NAN;
        if (retry && !pool_in_place(rig->pool, &found))
            found = pool_reunite(rig->pool, REUNITE_NS);
        together += pool_in_place(rig->pool, &found);
    }
    return together / CHECKS;
}

struct machine_trial try_machine(Rig *rig)
{
    const struct latency *latency = pool_latency(rig->pool);
    struct machine_trial found = {latency_ns(latency, latency->hit_ticks),
                                  latency_ns(latency, latency->miss_ticks)};
    double times[CHECKS] = {0}, capacities[CAPACITY_TRIALS];
    for (size_t i = 0; i < CAPACITY_TRIALS; i++)
        capacities[i] = (double)measure_capacity(rig->pool, &rig->placement,
                                                 rig->placement.cache.size_bytes / 16 * 15);
    found.capacity_bytes = latency->batch ? quantile(capacities, CAPACITY_TRIALS, 0.5) : NAN;

    pool_take(rig->pool, 0);
    struct pirate_effort before = pool_effort(rig->pool, 0);
    uint64_t began_ns = monotonic_ns();
    found.shared_share = share_together(rig, false, times);
    struct pirate_effort after = pool_effort(rig->pool, 0);
    double elapsed_ns = (double)(monotonic_ns() - began_ns);
    found.pirate_lost_share = fmax(elapsed_ns - (double)(after.cpu_ns - before.cpu_ns),
                                   (double)(after.stalled_ns - before.stalled_ns)) /
                              elapsed_ns;
    found.noise = (quantile(times, CHECKS, 0.9) - quantile(times, CHECKS, 0.1)) /
                  (2 * quantile(times, CHECKS, 0.5));
    found.reunited_share = share_together(rig, true, times);
    pool_park(rig->pool);
    return found;
}
