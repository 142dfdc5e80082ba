#include "proto/probes.h"

#include <math.h>

enum { STEPS_PER_DOUBLING = 8, SPANS_PER_DOUBLING = 3 };

unsigned step_of_ticks(double ticks)
{
    return (unsigned)fmin(STEPS_PER_DOUBLING * log2(ticks + 1), TIME_STEPS - 1);
}

double ticks_of_step(unsigned step)
{
    return exp2((step + 0.5) / STEPS_PER_DOUBLING) - 1;
}

double span_end_ns(int span)
{
    const double FIRST_NS = 200e3;
    int last_short = SHORT_SPANS - 1;
    return span < 0 ? 0
                    : FIRST_NS * exp2(MIN(span, last_short) +
                                      (double)MAX(span - last_short, 0) / SPANS_PER_DOUBLING);
}

static bool times_are_whole(const Times *times, bool with_bytes)
{
    bool whole = times && times->n_counts == times->n_steps &&
                 times->n_bytes == (with_bytes ? times->n_steps : 0);
    for (size_t i = 0; whole && i < times->n_steps; i++)
        whole = times->steps[i] < TIME_STEPS && (i == 0 || times->steps[i] > times->steps[i - 1]);
    return whole;
}

bool probes_are_whole(const Probes *probes)
{
    bool whole =
        times_are_whole(probes->in_memory, false) && times_are_whole(probes->in_shared, false) &&
        times_are_whole(probes->in_private, false) && times_are_whole(probes->first, true) &&
        probes->n_data_held_bytes == probes->n_data_ids &&
        probes->n_data_fetched_bytes == probes->n_data_ids;
    for (size_t i = 0; whole && i < probes->n_revisits; i++)
        whole = probes->revisits[i]->span < AGE_SPANS &&
                probes->revisits[i]->n_data_hit_bytes == probes->revisits[i]->n_data_ids &&
                times_are_whole(probes->revisits[i]->of_held, true) &&
                times_are_whole(probes->revisits[i]->of_absent, true) &&
                (!probes->revisits[i]->of_absent_in_files ||
                 times_are_whole(probes->revisits[i]->of_absent_in_files, true));
    return whole;
}
