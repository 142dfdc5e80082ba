#include "analysis/curve/curve.h"

#include "analysis/requests/join.h"
#include "base/statistics.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

int points_by_condition(const void *left, const void *right)
{
    struct condition a = ((const struct point *)left)->condition,
                     b = ((const struct point *)right)->condition;
    return a.kind != b.kind ? (int)a.kind - (int)b.kind : (a.level > b.level) - (a.level < b.level);
}

void curve_free(Curve *curve)
{
    if (!curve)
        return;
    tally_free(curve->owned_tally);
    joined_free(curve->requests);
    reader_close(curve->reader);
    g_free(curve->points);
    g_free(curve->command);
    g_free(curve->name);
    g_free(curve);
}

struct points curve_points_of(const Curve *curve, enum pressure_kind kind)
{
    struct points of_kind = curve_all_points(curve);
    while (of_kind.begin < of_kind.end && of_kind.begin->condition.kind < kind)
        of_kind.begin++;
    while (of_kind.begin < of_kind.end && of_kind.end[-1].condition.kind > kind)
        of_kind.end--;
    return of_kind;
}

size_t curve_groups(const Curve *curve, struct points groups[MAX_GROUPS])
{
    struct points rates = curve_points_of(curve, PRESSURE_BANDWIDTH);
    size_t count = 0;
    if (curve_is_of_cache(curve))
        groups[count++] = curve_points_of(curve, PRESSURE_CACHE);
    if (rates.begin < rates.end && curve_was_asked_for(curve, rates.begin))
        groups[count++] = rates;
    EACH_OF (point, curve_points_of(curve, PRESSURE_NEIGHBOUR))
        groups[count++] = (struct points){point, point + 1};
    return count;
}

const struct point *curve_worst_point(const Curve *curve)
{
    return slowest_point(curve_points_of(curve, PRESSURE_CACHE));
}

size_t curve_upper_points(const Curve *curve, const struct point *points[MAX_SIZES])
{
    size_t count = 0;
    for (const struct point *point = curve->points + curve->count; point-- > curve->points;)
        if (point_is_trusted(point) &&
            point_taken_bytes(point) > (count ? point_taken_bytes(points[0]) / 2 : 0))
            points[count++] = point;
    return count;
}

bool curve_is_sparse(const Curve *curve)
{
    size_t counting = 0;
    EACH_POINT (point, curve)
        counting += point_counts(point);
    return counting == 1;
}

const struct point *curve_speed_up(const Curve *curve)
{
    const double PLAINLY_FASTER = 0.9;
    /* Of many rough points, one is often low by chance. The hardest gives the verdict, so it is
     * judged alone. */
    const struct point *hardest = hardest_point(curve_points_of(curve, PRESSURE_CACHE));
    double miss = INTERVAL_MISS / fmax((double)curve->all_count - 1, 1);
    EACH_OF (point, curve_all_points(curve))
        if (point_counts(point) && curve_was_asked_for(curve, point) &&
            point->slowdown.value < PLAINLY_FASTER &&
            slowdown_bound(point->slowdown, point == hardest ? INTERVAL_MISS : miss, +1) < 1)
            return point;
    return NULL;
}

const struct point *curve_point_at(const Curve *curve, double requested_bytes)
{
    return requested_bytes >= 0 ? curve_point_under(curve, cache_taken((uint64_t)requested_bytes))
                                : NULL;
}

const struct point *curve_point_under(const Curve *curve, struct condition condition)
{
    struct point wanted = {.condition = condition};
    if (condition.kind == PRESSURE_CLOCK_TEST)
        return same_condition(curve->clock_test.condition, condition) ? &curve->clock_test : NULL;
    return bsearch(&wanted, curve->points, curve->all_count, sizeof wanted, points_by_condition);
}

const struct point *curve_baseline_for(const Curve *curve, enum pressure_kind kind)
{
    return goes_by_quiet_baseline(kind) && curve->quiet_baseline.samples ? &curve->quiet_baseline
                                                                         : curve_point_at(curve, 0);
}

const struct point *curve_point_beside(const Curve *curve, const char *command)
{
    EACH_OF (point, curve_points_of(curve, PRESSURE_NEIGHBOUR)) {
        g_autofree char *own_command = neighbour_command(curve->header, point->condition);
        if (strcmp(own_command, command) == 0)
            return point;
    }
    return NULL;
}

const struct point *curve_point_like(const Curve *curve, const Curve *other,
                                     const struct point *point)
{
    g_autofree char *command = neighbour_command(other->header, point->condition);
    const double ALIKE = 1.3; /* of the bandits' rates */
    const struct point *like =
        command ? curve_point_beside(curve, command) : curve_point_under(curve, point->condition);
    return like && fabs(log(like->gb_per_s / point->gb_per_s)) > log(ALIKE) ? NULL : like;
}

char *curve_label(const Curve *curve, const char *key)
{
    for (size_t i = 0; i < curve->header->n_labels; i++) {
        g_autofree char *found = text_from_bytes(curve->header->labels[i]->key);
        if (strcmp(found, key) == 0)
            return text_from_bytes(curve->header->labels[i]->value);
    }
    return NULL;
}

const char *curve_cost_unit(const Curve *curve)
{
    if (!curve->has_cost)
        return NULL;
    return work_is_figure(curve->work)            ? "figure"
           : cost_is_cycles(&curve->tally->scope) ? "cycles"
                                                  : "ns";
}
