#include "analysis/probes/load_times.h"

#include <math.h>

struct sorted_loads sort_loads(const Times *times, unsigned miss_step)
{
    struct sorted_loads sorted = {{0}};
    for (size_t i = 0; times && i < times->n_steps; i++) {
        struct loads *side = times->steps[i] < miss_step ? &sorted.hits : &sorted.misses;
        double count = times->counts[i], bytes = times->n_bytes ? (double)times->bytes[i] : 0;
        *side = (struct loads){side->count + count, side->bytes + bytes};
        sorted.hit_squares += side == &sorted.hits ? bytes * bytes / fmax(count, 1) : 0;
    }
    return sorted;
}

/* The step at that share of the loads which were faster than `end`; 0 for none. */
static unsigned step_at(const Times *times, double share, unsigned end)
{
    double left = share * sort_loads(times, end).hits.count;
    for (size_t i = 0; i < times->n_steps && times->steps[i] < end; i++)
        if ((left -= times->counts[i]) < 0)
            return times->steps[i];
    return 0;
}

/* Noise only slows a load, so the fastest misses are a sharp edge. The limit lies half way between
 * that and the slower kind of hit. */
unsigned first_miss_step(const Times *in_memory, const Times *in_shared, const Times *in_private)
{
    /* Some of the shared cache's references may have gone on to memory. */
    const double FASTEST = 0.05, LEAST_FOUND = 0.25;
    enum { LEAST_GAP = 4 }; /* in steps, so that a miss takes 1.4 times as long as a hit */
    unsigned edge = step_at(in_memory, FASTEST, TIME_STEPS), hit = step_at(in_shared, 0.5, edge),
             private_hit = step_at(in_private, 0.5, TIME_STEPS);
    if (hit + LEAST_GAP > edge)
        return 0;
    /* On some CPUs, another core's private cache is as slow as memory. */
    if (private_hit + LEAST_GAP <= edge)
        hit = MAX(hit, private_hit);
    unsigned step = step_of_ticks((ticks_of_step(hit) + ticks_of_step(edge)) / 2) + 1;
    step = MIN(step, edge);
    return hit_share(sort_loads(in_shared, step)) >= LEAST_FOUND ? step : 0;
}

bool is_nearly_all_seen(double unseen_bytes, double resident_bytes)
{
    /* The kernel counts resident pages in batches, and a growing process outruns its survey. */
    const double MOST_UNSEEN = 0.1, SLACK_BYTES = 512 << 10;
    return unseen_bytes <= MOST_UNSEEN * resident_bytes + SLACK_BYTES;
}

/* Absent lines that are probed again have false hits as often as the references, and are far more.
 * Without them, one stray reference would stand for megabytes of a large heap. The limit is loose
 * because references show a rare false hit in only some of the samples. */
static double most_false_share(const Probes *probes, unsigned miss_step)
{
    const double LOOSELY = 16, UNSEEN_HITS = 3;
    double hit_bytes = 0, bytes = 0, count = 0;
    for (size_t i = 0; i < MIN(probes->n_revisits, SHORT_SPANS); i++) {
        struct sorted_loads loads = sort_loads(probes->revisits[i]->of_absent, miss_step);
        hit_bytes += loads.hits.bytes;
        bytes += loads.hits.bytes + loads.misses.bytes;
        count += loads.misses.count;
    }
    return LOOSELY * hit_bytes / bytes + UNSEEN_HITS / count;
}

/* Noise may slow all the references at once, and so move the limit in among the target's misses. */
static bool lies_in_a_gap(const Times *loads, unsigned miss_step)
{
    const double FEW = 8, LITTLE = 0.1;
    double hits = sort_loads(loads, miss_step).hits.count,
           below = hits - sort_loads(loads, miss_step - 1).hits.count,
           above = sort_loads(loads, miss_step + 1).hits.count - hits;
    return fmin(below, above) < fmax(FEW, LITTLE * hits);
}

struct load_rule load_rule_of(const PerfCtrDump *frame)
{
    const Probes *probes = frame->probes;
    if (!probes ||
        !is_nearly_all_seen((double)probes->unseen_bytes, (double)probes->resident_bytes))
        return (struct load_rule){0};
    unsigned step = first_miss_step(probes->in_memory, probes->in_shared, probes->in_private);
    /* From outside, hits and misses always overlap. */
    if (step && !probes->outside && !lies_in_a_gap(probes->first, step))
        return (struct load_rule){0};
    double share = hit_share(sort_loads(probes->in_memory, step));
    return (struct load_rule){step,
                              share > 0 ? fmin(share, most_false_share(probes, step)) : share};
}
