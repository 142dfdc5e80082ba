/* Estimates what one part of the memory, or one site, holds and misses at the baseline and when the
 * target is squeezed. */
#pragma once

#include "analysis/curve/curve.h"
#include "analysis/data/jackknife.h"

enum data_figure {
    DATA_HELD,
    DATA_SQUEEZED,
    DATA_LOST,
    DATA_RESIDENT,
    DATA_LIVE, /* allocated and not yet freed; only sites have it */
    DATA_MISSES,
    DATA_SQUEEZED_MISSES,
    DATA_ADDED_MISSES, /* when squeezed, for the work of a second at the baseline */
    DATA_FIGURES
};

/* Bytes, and misses a second. Chance can make any of them negative. */
struct data_figures {
    struct jackknife of[DATA_FIGURES];
};

struct data_points {
    const struct point *baseline, *squeezed[MAX_SIZES];
    size_t squeezed_count;
};

/* Where it is not known from the probes, the resident size is the one given. */
struct data_figures data_figures_of(const struct data_points *points, enum data_list list,
                                    size_t id, double resident_bytes);

void data_figures_add(struct data_figures *sum, double factor, const struct data_figures *term);

/* A bit for each group that has samples in the list. */
unsigned data_groups(const struct data_points *points, enum data_list list);
