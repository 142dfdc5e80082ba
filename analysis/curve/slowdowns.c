#include "analysis/curve/slowdowns.h"

#include "analysis/curve/pace.h"
#include "analysis/estimate/core_effect.h"
#include "analysis/estimate/usual_slowdown.h"
#include "analysis/samples/outlook.h"

#include <math.h>

/* The samples of each condition count for the one that `counts_as` gives. */
static void estimate_as(const Curve *curve, const size_t counts_as[MAX_CONDITIONS],
                        struct estimate *estimate)
{
    const struct series *series = curve->series;
    enum work kind = curve->work;
    struct blocks blocks = {0};
    if (kind != WORK_NONE && !curve_figure_jumped(curve))
        blocks_slice(&series->blocks[kind], 0, series->blocks[kind].count, &blocks);
    if (kind == WORK_RUN)
        blocks_take_out(&blocks, series->spared, fit_core_effect(&blocks, true).slope);
    blocks_regroup(&blocks, counts_as);
    estimate_slowdowns(&blocks, kind, estimate);
    blocks_clear(&blocks);
    if (work_is_pace(kind))
        stretch_to_pace(curve->tally, kind, estimate);
    else if (kind < WORK_RUN)
        narrow_by_usual_slowdowns(series, kind, counts_as, estimate);
}

static void count_each_as_itself(size_t counts_as[MAX_CONDITIONS])
{
    for (size_t i = 0; i < MAX_CONDITIONS; i++)
        counts_as[i] = i;
}

void curve_estimate_slowdowns(Curve *curve)
{
    size_t counts_as[MAX_CONDITIONS];
    count_each_as_itself(counts_as);
    estimate_as(curve, counts_as, &curve->estimate);
}

static bool is_much_like(const struct point *point, const struct point *hardest)
{
    const double LEAST_SHARE = 0.8;
    bool is_held = point_is_trusted(point) || point->fault == FINDING_FEW_SAMPLES ||
                   (point->fault == FINDING_HELD_TOO_LITTLE &&
                    point->held_bytes >= NEARLY_HELD * point->requested_bytes);
    return is_held &&
           fabs(log(point_taken_bytes(point) / point_taken_bytes(hardest))) <= -log(LEAST_SHARE);
}

bool curve_pool_largest_sizes(Curve *curve)
{
    const struct series *series = curve->series;
    const struct point *hardest = hardest_point(curve_points_of(curve, PRESSURE_CACHE));
    if (!hardest || !may_be_noticeable_or_not(hardest->slowdown))
        return false;
    size_t counts_as[MAX_CONDITIONS], index = series_index(series, hardest->condition), samples = 0;
    count_each_as_itself(counts_as);
    EACH_POINT (point, curve)
        if (is_much_like(point, hardest)) {
            counts_as[series_index(series, point->condition)] = index;
            samples += point->samples;
        }
    if (samples <= hardest->samples)
        return false;
    struct estimate together;
    estimate_as(curve, counts_as, &together);
    /* A few blocks may agree by chance, and more closely than the added samples can explain. */
    struct slowdown pooled = together.at[index];
    pooled.log_error_below =
        fmax(log_error_below(pooled),
             log_error_below(hardest->slowdown) * sqrt((double)hardest->samples / (double)samples));
    return raise_lower_end(&curve->estimate.at[index], pooled);
}
