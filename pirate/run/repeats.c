#include "pirate/run/repeats.h"

static const double BUSY_SHARE = 0.5;
static const uint64_t NEXT_TO_NOTHING_BYTES = 256 << 10;

static double busy_share(const struct behaviour *behaviour)
{
    return (double)behaviour->cpu_ns / (double)behaviour->elapsed_ns;
}

bool is_idle_or_instant(const struct behaviour *behaviour)
{
    return (double)behaviour->cpu_ns < INSTANT_CPU_NS || busy_share(behaviour) < IDLE_SHARE;
}

const char *unlike_a_benchmark(const struct behaviour *behaviour)
{
    if (behaviour->status != 0)
        return "it failed";
    if (behaviour->read_pipe)
        return READ_A_PIPE;
    if (behaviour->written_bytes > NEXT_TO_NOTHING_BYTES)
        return "it wrote to disk";
    if (behaviour->left_processes)
        return "it left processes running";
    return busy_share(behaviour) < BUSY_SHARE ? "it did not keep its CPU busy" : NULL;
}

struct sizes whole_run_sizes(const struct sizes *sizes, bool chosen_by_user, const Curve *first,
                             size_t runs)
{
    /* Whole runs are noisy, so rounds are worth more than sizes. */
    enum { ROUNDS = 10, MOST_SIZES = 6 };
    if (chosen_by_user)
        return thin_sizes(sizes, MAX(runs / FEWEST_BLOCKS, 2));
    struct sizes held = *sizes;
    for (; held.count > 2; held.count--) {
        const struct point *point = curve_point_at(first, largest_size(&held));
        if (!point || point->trust != TRUST_HELD_TOO_LITTLE)
            break;
    }
    return thin_sizes(&held, CLAMP(runs / ROUNDS, 2, MOST_SIZES));
}

bool curve_is_tight(const Assessment *assessment)
{
    enum { FEWEST_TO_STOP = 5 };
    const double TIGHT = 1.05; /* the upper bound over the slowdown */
    /* More runs would say no more of work that is tied to the clock. */
    if (assessment->curve->clock == CLOCK_TIED && !work_is_figure(assessment->curve->work))
        return true;
    if (work_is_whole(assessment->curve->work) && assessment->curve->clock == CLOCK_UNTESTED)
        return false;
    EACH_POINT (point, assessment->curve)
        if (point_counts(point) && (point->slowdown.blocks < FEWEST_TO_STOP ||
                                    point->slowdown_high > TIGHT * point->slowdown.value))
            return false;
    return assessment->verdict != VERDICT_INCONCLUSIVE;
}
