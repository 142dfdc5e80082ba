#include "analysis/causes/data_figures.h"

#include <math.h>

/* Some points' sums for one row, with the false hits taken off. */
struct pooled {
    double weights[DATA_GROUPS], miss_weights[DATA_GROUPS];
    double sums[DATA_SUMS][DATA_GROUPS];
    double misses_for_work[DATA_GROUPS];
};

/* How long it takes at that point over what takes a second at the baseline. */
static double stretch_of(const struct point *point, const struct point *baseline)
{
    double busy = point->totals->cpu_ns / point->totals->elapsed_ns,
           baseline_busy = baseline->totals->cpu_ns / baseline->totals->elapsed_ns;
    return point == baseline ? 1 : point->slowdown.value * baseline_busy / busy;
}

static void pool(struct pooled *pooled, const struct point *point, double stretch,
                 enum data_list list, size_t id, double resident_bytes)
{
    static const struct data_row EMPTY;
    const DataSums *sums = point->totals->data;
    const struct data_row *row = data_row(sums, list, id);
    row = row ? row : &EMPTY;
    double saturation = first_span_factor(&point->totals->touches);
    for (size_t group = 0; sums && group < DATA_GROUPS; group++) {
        const struct data_weights *weights = &sums->weights[list][group];
        if (weights->all == 0)
            continue;
        /* False hits fall evenly on what is not cached. */
        double resident =
            list == LIST_OF_PARTS ? resident_bytes * weights->all : row->sums[SUM_RESIDENT][group];
        double false_share = weights->false_share / weights->all,
               absent_bytes = fdim(resident, row->sums[SUM_HELD][group]) / weights->all;
        double misses = (row->sums[SUM_MISSES][group] - absent_bytes * weights->false_misses) *
                        saturation / (1 - false_share);
        pooled->weights[group] += weights->all;
        pooled->miss_weights[group] += weights->of_misses;
        pooled->sums[SUM_HELD][group] +=
            row->sums[SUM_HELD][group] - absent_bytes * weights->false_share / (1 - false_share);
        pooled->sums[SUM_MISSES][group] += misses;
        pooled->sums[SUM_RESIDENT][group] += resident;
        pooled->sums[SUM_LIVE][group] += row->sums[SUM_LIVE][group];
        pooled->sums[SUM_UNSAMPLED][group] += row->sums[SUM_UNSAMPLED][group];
        pooled->misses_for_work[group] += misses * stretch;
    }
}

static double whole_value(const struct data_figures *figures, enum data_figure figure)
{
    return figures->of[figure].values[WITH_ALL_GROUPS];
}

/* The same blocks are probed all along, so the luck of their draw shows in no spread. A sum over
 * blocks that have so many bytes between them is off by the root of unsampled_bytes over that. Any
 * one block may have been passed over, so the bytes are never taken for less than it stands for. */
static void add_error_of_sampling(struct data_figures *figures, double unsampled_bytes)
{
    double used_bytes = fmax(whole_value(figures, DATA_HELD), unsampled_bytes);
    for (enum data_figure figure = 0; figure < DATA_FIGURES && unsampled_bytes > 0; figure++) {
        double value = whole_value(figures, figure);
        figures->of[figure].other_variance = figure < DATA_MISSES
                                                 ? unsampled_bytes * fmax(value, unsampled_bytes)
                                                 : value * value * unsampled_bytes / used_bytes;
    }
}

struct data_figures data_figures_of(const struct data_points *points, enum data_list list,
                                    size_t id, double resident_bytes)
{
    struct pooled baseline = {0}, squeezed = {0};
    pool(&baseline, points->baseline, 1, list, id, resident_bytes);
    for (size_t i = 0; i < points->squeezed_count; i++)
        pool(&squeezed, points->squeezed[i], stretch_of(points->squeezed[i], points->baseline),
             list, id, resident_bytes);
    struct data_figures figures = {{
        [DATA_HELD] = jackknife_ratio(baseline.sums[SUM_HELD], baseline.weights),
        [DATA_SQUEEZED] = jackknife_ratio(squeezed.sums[SUM_HELD], squeezed.weights),
        [DATA_RESIDENT] = list == LIST_OF_PARTS
                              ? jackknife_constant(resident_bytes)
                              : jackknife_ratio(baseline.sums[SUM_RESIDENT], baseline.weights),
        [DATA_LIVE] = list == LIST_OF_PARTS
                          ? jackknife_constant(NAN)
                          : jackknife_ratio(baseline.sums[SUM_LIVE], baseline.weights),
        [DATA_MISSES] = jackknife_ratio(baseline.sums[SUM_MISSES], baseline.miss_weights),
        [DATA_SQUEEZED_MISSES] = jackknife_ratio(squeezed.sums[SUM_MISSES], squeezed.miss_weights),
        [DATA_ADDED_MISSES] = jackknife_ratio(squeezed.misses_for_work, squeezed.miss_weights),
    }};
    figures.of[DATA_LOST] = figures.of[DATA_HELD];
    jackknife_add(&figures.of[DATA_LOST], -1, &figures.of[DATA_SQUEEZED]);
    jackknife_add(&figures.of[DATA_ADDED_MISSES], -1, &figures.of[DATA_MISSES]);
    add_error_of_sampling(&figures,
                          jackknife_ratio(baseline.sums[SUM_UNSAMPLED], baseline.sums[SUM_LIVE])
                              .values[WITH_ALL_GROUPS]);
    return figures;
}

void data_figures_add(struct data_figures *sum, double factor, const struct data_figures *term)
{
    for (enum data_figure figure = 0; figure < DATA_FIGURES; figure++)
        jackknife_add(&sum->of[figure], factor, &term->of[figure]);
}

unsigned data_groups(const struct data_points *points, enum data_list list)
{
    const DataSums *sums = points->baseline->totals->data;
    unsigned groups = 0;
    for (size_t group = 0; sums && group < DATA_GROUPS; group++)
        groups |= (unsigned)(sums->weights[list][group].all > 0) << group;
    return groups;
}
