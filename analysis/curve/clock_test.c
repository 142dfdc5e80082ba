#include "analysis/curve/clock_test.h"

#include <math.h>

/* Work of which a share is tied to the clock understates a slowdown by that share. Between these
 * two, either finding would be fair, which lets a noisy test come to one. */
static const double SURELY_TIED_SHARE = 0.1, HARMLESS_TIED_SHARE = 0.25;

/* Each finding rests on one side of the interval, and is wrong this often at most. */
static const double MISS_OF_PASS = 2 * 0.05, MISS_OF_TIE = 2 * 0.01;

enum clock_finding judge_clock_test(const struct point *point, enum work work)
{
    if (!point || !point_counts(point))
        return CLOCK_UNTESTED;
    double taken = point->cpu_taken_share;
    double lowest = slowdown_bound(point->slowdown, MISS_OF_PASS, -1),
           highest = slowdown_bound(point->slowdown, MISS_OF_TIE, +1);
    if (work_is_figure(work)) {
        /* A figure goes by the wall clock, so it must get worse: by half of what real work would.
         */
        double half_way = 1 + (1 / (1 - taken) - 1) / 2;
        return lowest > half_way ? CLOCK_PASSED : highest < half_way ? CLOCK_TIED : CLOCK_UNSURE;
    }
    if (highest < 1 - SURELY_TIED_SHARE * taken)
        return CLOCK_TIED;
    return lowest > 1 - HARMLESS_TIED_SHARE * taken ? CLOCK_PASSED : CLOCK_UNSURE;
}

const char *clock_finding_name(enum clock_finding finding)
{
    static const char *const names[] = {"untested", "undecided", "passed", "failed"};
    return names[finding];
}
