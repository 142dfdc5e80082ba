#include "analysis/curve/estimate.h"

#include "base/statistics.h"

#include <math.h>

enum { RESAMPLES = 1000, SEED = 2011 };

/* What one block's work would cost at a size, and at the baseline. */
struct pair {
    double sized, baseline;
};

/* All the work of a block: that of its good cells, scaled up to all the cost that it spent. */
static double block_work(const struct blocks *blocks, size_t block)
{
    struct cell sum = {0};
    for (size_t size = 0; size < blocks->sizes; size++) {
        sum.cost += blocks_cell(blocks, size, block).cost;
        sum.work += blocks_cell(blocks, size, block).work;
    }
    return sum.cost > 0 ? sum.work * blocks->spent[block] / sum.cost : 0;
}

static double resampled_log_error(const struct pair *pairs, size_t count)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    struct moments ratios = {0};
    for (int i = 0; i < RESAMPLES; i++) {
        struct pair sum = {0};
        for (size_t drawn = 0; drawn < count; drawn++) {
            const struct pair *pair = &pairs[(uint64_t)g_rand_int(random) * count >> 32];
            sum.sized += pair->sized;
            sum.baseline += pair->baseline;
        }
        moments_add(&ratios, log(sum.sized / sum.baseline));
    }
    /* Resampling few blocks understates their spread by this factor. */
    return sqrt(moments_variance(&ratios) * (double)count / (double)(count - 1));
}

static struct slowdown slowdown_at(const struct blocks *blocks, size_t size, const double *work)
{
    struct pair pairs[MAX_BLOCKS], sum = {0};
    size_t count = 0;
    for (size_t block = 0; block < blocks->count; block++) {
        struct cell sized = blocks_cell(blocks, size, block), base = blocks_cell(blocks, 0, block);
        if (sized.work <= 0 || base.work <= 0)
            continue;
        pairs[count] = (struct pair){work[block] * sized.cost / sized.work,
                                     work[block] * base.cost / base.work};
        sum.sized += pairs[count].sized;
        sum.baseline += pairs[count++].baseline;
    }
    if (count < FEWEST_BLOCKS)
        return (struct slowdown){NAN, NAN, count};
    return (struct slowdown){sum.sized / sum.baseline, resampled_log_error(pairs, count), count};
}

static void describe_baseline(const struct blocks *blocks, const double *work,
                              struct estimate *estimate)
{
    double rates[MAX_BLOCKS];
    struct cell sum = {0};
    size_t count = 0;
    for (size_t block = 0; block < blocks->count; block++) {
        struct cell cell = blocks_cell(blocks, 0, block);
        if (cell.work <= 0)
            continue;
        rates[count] = cell.cost / cell.work;
        sum.cost += work[block] * rates[count++];
        sum.work += work[block];
    }
    estimate->baseline_cost = count ? sum.cost / sum.work : NAN;
    estimate->baseline_spread = count < FEWEST_BLOCKS
                                    ? NAN
                                    : (quantile(rates, count, 0.9) - quantile(rates, count, 0.1)) /
                                          (2 * quantile(rates, count, 0.5));
}

void estimate_slowdowns(const struct blocks *blocks, enum work kind, struct estimate *estimate)
{
    struct blocks clean;
    *estimate = (struct estimate){.cleaning = clean_blocks(blocks, kind, &clean)};
    if (estimate->cleaning.too_coarse)
        blocks_clear(&clean);

    double work[MAX_BLOCKS] = {0};
    for (size_t block = 0; block < clean.count; block++)
        work[block] = block_work(&clean, block);
    for (size_t size = 0; size < MAX_SIZES; size++) {
        estimate->at[size] = slowdown_at(&clean, size, work);
        estimate->has_curve |= size > 0 && isfinite(estimate->at[size].value);
    }
    if (!estimate->has_curve)
        estimate->at[0].value = estimate->at[0].log_error = NAN;
    describe_baseline(&clean, work, estimate);
    blocks_clear(&clean);
}

double slowdown_bound(struct slowdown slowdown, double miss_probability, int side)
{
    if (!isfinite(slowdown.value))
        return NAN;
    return slowdown.value *
           exp(side * student_t(miss_probability, slowdown.blocks - 1) * slowdown.log_error);
}
