#include "pirate/sample/sampling.h"

#include "analysis/samples/evidence.h"

struct sampling complete_sampling(struct sampling asked, uint64_t cache_bytes, bool by_the_tick,
                                  bool for_requests)
{
    /* A short job needs its sweeps soon; a longer one is better off woken less often. */
    const uint64_t USUAL_PERIOD_NS = 20000000, LATER_PERIOD_NS = 40000000, MANY_TICKS_NS = 60000000;
    /* About what refilling takes: 5 ms for 32 MiB. */
    const uint64_t SETTLE_NS_PER_MIB = 156250, LEAST_SETTLE_NS = 2000000, MOST_SETTLE_NS = 20000000;
    struct sampling sampling = asked;
    const uint64_t REQUESTS_PERIOD_NS = 100000000;
    sampling.period_given = asked.period_ns;
    if (!asked.period_ns)
        sampling.period_ns = for_requests  ? REQUESTS_PERIOD_NS
                             : by_the_tick ? MANY_TICKS_NS
                                           : USUAL_PERIOD_NS;
    sampling.later_period_ns = MAX(sampling.period_ns, asked.period_ns ? 0 : LATER_PERIOD_NS);
    if (!asked.settle_given)
        sampling.settle_ns =
            CLAMP((cache_bytes >> 20) * SETTLE_NS_PER_MIB, LEAST_SETTLE_NS, MOST_SETTLE_NS);
    if (!asked.settle_given && for_requests)
        sampling.settle_ns = MAX(sampling.settle_ns, queue_settle_ns(sampling.period_ns));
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

uint64_t clock_test_ns(uint32_t sweep, uint64_t period_ns, double roughness, bool dwells)
{
    /* It costs the target a third of its length. Steady work is told by a few short tests; they go
     * on, now and then, because a later phase may be of another kind. */

    const uint64_t SHORT_NS = 8000000;
    enum { FIRST_TESTS = 4, STEADY_SWEEPS_PER_TEST = 5, ROUGH_SWEEPS_PER_TEST = 2 };
    if (dwells) /* such a sweep is twice as long */
        return period_ns;
    bool steady = roughness < EVEN_ROUGHNESS;
    if (sweep > FIRST_TESTS &&
        sweep % (steady ? STEADY_SWEEPS_PER_TEST : ROUGH_SWEEPS_PER_TEST) != 0)
        return 0;
    return steady ? MIN(period_ns, SHORT_NS) : period_ns;
}

size_t dwelling_pairs(size_t conditions)
{
    return (conditions - 1) / 2;
}

uint64_t longest_absence_ns(uint64_t run_ns, uint64_t visit_ns)
{
    /* The other sizes need their turns too: two long visits, or three of the first short ones. A
     * run that is too short for these is made again. */
    const uint64_t LEAST_NS = 90000000;
    return MAX(MAX(LEAST_NS, visit_ns * 5 / 2), (uint64_t)(PHASE_THAT_MATTERS * (double)run_ns));
}

uint64_t period_for_requests(const struct sampling *sampling, uint64_t period_ns, double p99_ns)
{
    const double P99S_IN_A_VISIT = 20;
    const uint64_t GROWTH = 3, LONGEST_NS = 3000000000;
    while (!sampling->period_given && P99S_IN_A_VISIT * p99_ns > (double)period_ns &&
           period_ns * GROWTH <= LONGEST_NS)
        period_ns *= GROWTH;
    return period_ns;
}

uint64_t queue_settle_ns(uint64_t period_ns)
{
    return period_ns / 5;
}
