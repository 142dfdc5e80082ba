#include "analysis/curve/short_phases.h"

#include "base/statistics.h"

#include <math.h>
#include <string.h>

enum side { AT_BASELINE, PRESSED, SIDES };

/* The job in steps of one visit, or of a few where it is long. */
struct steps {
    size_t count;
    double spent[MAX_BLOCKS];
    bool visited[SIDES][MAX_BLOCKS], seen[MAX_BLOCKS]; /* the second is at any size */
    double log_rate[SIDES][MAX_BLOCKS];                /* of cost per unit; NAN without work */
};

static enum side side_of(const struct point *point, const struct point *largest)
{
    if (is_baseline(point->condition))
        return AT_BASELINE;
    return point >= largest ||
                   point_taken_bytes(point) >= LEAST_HELD_SHARE * point_taken_bytes(largest)
               ? PRESSED
               : SIDES;
}

static void find_steps(const struct series *series, enum work work, struct points sizes,
                       struct steps *steps)
{
    const struct blocks *course = &series->course[work];
    const struct point *largest = hardest_point(sizes);
    struct cell sums[SIDES + 1][MAX_BLOCKS] = {{{0}}};
    EACH_OF (point, sizes) {
        size_t condition = 0;
        while (!same_condition(series->at[condition]->condition, point->condition))
            condition++;
        struct cell *sum = sums[side_of(point, largest)];
        for (size_t step = 0; step < course->count; step++) {
            sum[step].cost += blocks_cell(course, condition, step).cost;
            sum[step].work += blocks_cell(course, condition, step).work;
        }
    }
    *steps = (struct steps){course->count};
    memcpy(steps->spent, course->spent, sizeof steps->spent);
    for (size_t condition = 0; condition < course->conditions; condition++)
        for (size_t step = 0; step < course->count; step++)
            steps->seen[step] |= blocks_cell(course, condition, step).cost > 0;
    for (enum side side = 0; side < SIDES; side++)
        for (size_t step = 0; step < course->count; step++) {
            struct cell sum = sums[side][step];
            steps->visited[side][step] = sum.cost > 0;
            steps->log_rate[side][step] =
                sum.cost > 0 && sum.work > 0 ? log(sum.cost / sum.work) : NAN;
        }
}

/* The nearest step before (-1) or after (+1) that has a rate on that side; -1 for none. */
static int nearest(const struct steps *steps, enum side side, size_t from, int direction)
{
    for (int step = (int)from + direction; step >= 0 && step < (int)steps->count; step += direction)
        if (!isnan(steps->log_rate[side][step]))
            return step;
    return -1;
}

/* Uneven work makes large jumps on both sides; phases that need cache make them on one. Pace is
 * rougher on the side that has fewer probes. */
static double usual_jump(const struct steps *steps, enum work work)
{
    const double NEARLY_ALL = 0.9;
    double usual = NAN;
    for (enum side side = 0; side < SIDES; side++) {
        double jumps[MAX_BLOCKS];
        size_t count = 0;
        for (size_t step = 0; step < steps->count; step++) {
            int before = nearest(steps, side, step, -1);
            if (before >= 0 && !isnan(steps->log_rate[side][step]))
                jumps[count++] = fabs(steps->log_rate[side][step] - steps->log_rate[side][before]);
        }
        usual = (work == WORK_PACE ? fmax : fmin)(usual, quantile(jumps, count, NEARLY_ALL));
    }
    return usual;
}

/* The log of the least slowdown between a visit and those next to it on the other side. It is 0 if
 * one of them is alike, and negative if the pressed side is the faster beside all of them. */
static double oddness(const struct steps *steps, enum side side, size_t step, double limit)
{
    enum side other = side == PRESSED ? AT_BASELINE : PRESSED;
    const int partners[] = {nearest(steps, other, step, -1), (int)step,
                            nearest(steps, other, step, +1)};
    double slower = NAN, faster = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(partners); i++) {
        if (partners[i] < 0)
            continue;
        double apart = (steps->log_rate[side][step] - steps->log_rate[other][partners[i]]) *
                       (side == PRESSED ? 1 : -1);
        if (fabs(apart) <= limit)
            return 0;
        slower = apart > 0 ? fmin(slower, apart) : slower;
        faster = fmin(faster, apart);
    }
    return isnan(slower) ? faster : slower;
}

static double spent_between(const struct steps *steps, int first, int end)
{
    double sum = 0;
    for (int step = first; step < end; step++)
        sum += steps->spent[step];
    return sum;
}

/* Each odd visit speaks for half of the way to the next on its side. */
static double odd_cost(const struct steps *steps, enum side side, double limit)
{
    double cost = 0;
    for (size_t step = 0; step < steps->count; step++) {
        double odd = oddness(steps, side, step, limit);
        if (odd <= 0)
            continue;
        int after = nearest(steps, side, step, +1);
        double around = spent_between(steps, nearest(steps, side, step, -1) + 1,
                                      after < 0 ? (int)steps->count : after) -
                        steps->spent[step];
        double own = steps->spent[step] / (side == PRESSED ? exp(odd) : 1);
        cost += own * expm1(odd) + around / 2 * (fmin(exp(odd), PHASE_SLOWDOWN) - 1);
    }
    return cost;
}

/* A recording of a service covers only part of its life anyway. So time with the CPUs apart just
 * makes it shorter, unless work then cost more or less than at the baseline next to it. */
static void leave_out_steps_apart(struct steps *steps, const struct cell *apart, double limit)
{
    for (size_t step = 0; step < steps->count; step++)
        for (int direction = -1; direction <= 1 && !steps->seen[step]; direction += 2) {
            int beside = nearest(steps, AT_BASELINE, step, direction);
            double log_rate = log(apart[step].cost / apart[step].work);
            if (beside >= 0 && fabs(log_rate - steps->log_rate[AT_BASELINE][beside]) <= limit)
                steps->spent[step] = 0;
        }
}

struct gaps {
    double longest, chance_to_hide;
};

static struct gaps gaps_between(const struct steps *steps, const bool *seen, double runs)
{
    double all = spent_between(steps, 0, (int)steps->count), gap = 0, longest = 0, hiding = 0;
    for (size_t step = 0; step < steps->count; step++) {
        double share = steps->spent[step] / all * runs;
        gap = seen[step] ? 0 : gap + share;
        hiding += CLAMP(gap - PHASE_THAT_MATTERS, 0, share);
        longest = CLAMP(gap, longest, 1);
    }
    /* A phase comes again in each run, and must have been missed in all of them. */
    return (struct gaps){longest, pow(hiding / runs, runs)};
}

/* A pressed visit that was faster than the baseline around it was in a phase whose own baseline is
 * unknown, so it shows nothing of it. */
static void measure_gaps(const struct steps *steps, double limit, double runs,
                         struct short_phases *found)
{
    bool pressed[MAX_BLOCKS];
    for (size_t step = 0; step < steps->count; step++)
        pressed[step] = steps->visited[PRESSED][step] && oddness(steps, PRESSED, step, limit) >= 0;
    struct gaps unvisited = gaps_between(steps, pressed, runs);
    found->longest_gap = unvisited.longest;
    found->chance_unvisited = unvisited.chance_to_hide;
    found->chance_unseen = gaps_between(steps, steps->seen, runs).chance_to_hide;
}

struct short_phases find_short_phases(const struct series *series, enum work work,
                                      struct points sizes, bool of_a_service)
{
    const double LEAST_ODD = 1.25, BEYOND_USUAL = 1.5;
    struct short_phases found = {0};
    if (work == WORK_NONE || !hardest_point(sizes))
        return found;
    struct steps steps;
    find_steps(series, work, sizes, &steps);
    double limit = fmax(log(LEAST_ODD), BEYOND_USUAL * usual_jump(&steps, work));
    if (of_a_service)
        leave_out_steps_apart(&steps, series->course[work].apart, limit);
    found.odd_cost = fmax(odd_cost(&steps, PRESSED, limit), odd_cost(&steps, AT_BASELINE, limit)) /
                     spent_between(&steps, 0, (int)steps.count);
    if (!series->whole_runs)
        measure_gaps(&steps, limit, (double)series->runs, &found);
    return found;
}
