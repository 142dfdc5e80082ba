#include "analysis/requests/holes.h"

double share_in_holes(const struct activity *samples, size_t count, uint64_t requests)
{
    /* Where the usual rate gives so many, to have none is no chance. */
    const double FEWEST_EXPECTED = 20;
    double serving = 0, missed = 0;
    for (size_t i = 0; i < count; i++)
        serving += samples[i].serving;
    for (size_t first = 0, end = 0; first < count; first = ++end) {
        double silent = 0;
        for (; end < count && !samples[end].logged; end++)
            silent += samples[end].serving;
        /* In a stall no request ends either, but then one ends that lasted through it. */
        bool stalled = end < count && samples[end].earliest_ns < samples[first].start_ns;
        bool at_an_end = first == 0 || end == count;
        if (!stalled && (at_an_end || silent * (double)requests >= FEWEST_EXPECTED * serving))
            missed += silent;
    }
    return missed > 0 ? missed / serving : 0;
}
