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

bool point_is_tight(const struct point *point)
{
    enum { FEWEST_TO_STOP = 5 };
    /* The upper bound may lie this far above the slowdown, or a share of the way back to 1. */
    const double CLOSE = 0.05, SHARE_OF_RISE = 0.2;
    double value = point->slowdown.value;
    return point->slowdown.blocks >= FEWEST_TO_STOP &&
           point->slowdown_high - value <= MAX(CLOSE * value, SHARE_OF_RISE * (value - 1));
}

bool curve_is_tight(const Assessment *assessment)
{
    /* More runs would say no more of work that is tied to the clock. */
    if (assessment->curve->clock == CLOCK_TIED && !work_is_figure(assessment->curve->work))
        return true;
    if (work_is_whole(assessment->curve->work) && assessment->curve->clock == CLOCK_UNTESTED)
        return false;
    EACH_OF (point, curve_all_points(assessment->curve))
        if (point_counts(point) && curve_was_asked_for(assessment->curve, point) &&
            !point_is_tight(point))
            return false;
    return is_decided(assessment);
}
