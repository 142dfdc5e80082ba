#include "pirate/sample/sampling.h"

struct sampling complete_sampling(struct sampling asked, uint64_t cache_bytes, bool by_the_tick)
{
    /* A short job needs its sweeps soon; a longer one is better off woken less often. */
    const uint64_t USUAL_PERIOD_NS = 20000000, LATER_PERIOD_NS = 40000000, MANY_TICKS_NS = 60000000;
    /* About what refilling takes: 5 ms for 32 MiB. */
    const uint64_t SETTLE_NS_PER_MIB = 156250, LEAST_SETTLE_NS = 2000000, MOST_SETTLE_NS = 20000000;
    struct sampling sampling = asked;
    if (!asked.period_ns)
        sampling.period_ns = by_the_tick ? MANY_TICKS_NS : USUAL_PERIOD_NS;
    sampling.later_period_ns = MAX(sampling.period_ns, asked.period_ns ? 0 : LATER_PERIOD_NS);
    if (!asked.settle_given)
        sampling.settle_ns =
            CLAMP((cache_bytes >> 20) * SETTLE_NS_PER_MIB, LEAST_SETTLE_NS, MOST_SETTLE_NS);
    return sampling;
}

uint64_t next_settle_ns(const struct sampling *sampling, uint64_t settle_ns, enum settling settling)
{
    /* Each step costs the visits so far, so there are few; past the last, whole runs do better. */
    const uint64_t GROWTH = 3, LONGEST_NS = 500000000;
    bool grows =
        settling == SETTLING_FAILS && !sampling->settle_given && settle_ns * GROWTH <= LONGEST_NS;
    return grows ? settle_ns * GROWTH : settle_ns;
}

uint64_t clock_test_ns(uint32_t sweep, uint64_t period_ns, double roughness)
{
    /* It costs the target a third of its length. Steady work is told by a few short tests; they go
     * on, now and then, because a later phase may be of another kind. */

    const uint64_t SHORT_NS = 8000000;
    enum { FIRST_TESTS = 4, STEADY_SWEEPS_PER_TEST = 5, ROUGH_SWEEPS_PER_TEST = 2 };
    bool steady = roughness < EVEN_ROUGHNESS;
    if (sweep > FIRST_TESTS &&
        sweep % (steady ? STEADY_SWEEPS_PER_TEST : ROUGH_SWEEPS_PER_TEST) != 0)
        return 0;
    return steady ? MIN(period_ns, SHORT_NS) : period_ns;
}
