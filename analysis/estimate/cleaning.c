#include "analysis/estimate/cleaning.h"

#include "base/statistics.h"

#include <math.h>

/* Fewer blocks than these give intervals too wide to be worth the cleaning. */
enum { FEWEST_MERGED_BLOCKS = 8, FEWEST_SETTLED_BLOCKS = 5 };

/* Noise alone never strays so far; and two blocks a side outvote one bad neighbour. */
enum { OUTLIER_DEVIATIONS = 5, NEIGHBOURS = 2 };

/* Noise, in log cost per unit, above which the ratio in one cell is visibly biased. */
static const double MOST_CELL_NOISE = 0.2;
static const double MOST_PACE_NOISE = 0.08; /* less, as it is uneven between sizes */
static const double MOST_EMPTY_SHARE = 0.05;
static const double HOPELESS_EMPTY_SHARE = 0.2;

/* Factors of cost per unit. */
static const double LEAST_OUTLIER = 1.25;
static const double CERTAIN_OUTLIER = 10;

static double log_rate(const struct blocks *blocks, size_t condition, size_t block)
{
    struct cell cell = blocks_cell(blocks, condition, block);
    return cell.cost > 0 && cell.work > 0 ? log(cell.cost / cell.work) : NAN;
}

static double finite_quantile(const double *values, size_t count, double share)
{
    double finite[MAX_BLOCKS + MAX_CONDITIONS];
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (isfinite(values[i]))
            finite[kept++] = values[i];
    return quantile(finite, kept, share);
}

/* Each block's typical log cost per unit; NAN for a block with no work. */
static void find_levels(const struct blocks *blocks, double *levels)
{
    for (size_t block = 0; block < blocks->count; block++) {
        double rates[MAX_CONDITIONS];
        for (size_t condition = 0; condition < blocks->conditions; condition++)
            rates[condition] = log_rate(blocks, condition, block);
        levels[block] = finite_quantile(rates, blocks->conditions, 0.5);
    }
}

static bool is_outside_job(double level, double typical, enum work kind)
{
    return isnan(level) || (work_is_io(kind) && fabs(level - typical) > log(START_UP_IO_FACTOR));
}

/* How far the typical condition lies above the baseline in these blocks, in log cost. */
static double height(const struct blocks *blocks, const double *levels, size_t first, size_t end)
{
    struct moments heights = {0};
    for (size_t block = first; block < end; block++)
        if (isfinite(levels[block] - log_rate(blocks, 0, block)))
            moments_add(&heights, levels[block] - log_rate(blocks, 0, block));
    return heights.mean;
}

static struct cleaning trim(const struct blocks *blocks, enum work kind, struct blocks *trimmed)
{
    double levels[MAX_BLOCKS] = {0};
    find_levels(blocks, levels);
    double typical = finite_quantile(levels, blocks->count, 0.5);
    size_t first = 0, end = blocks->count;
    while (first < end && is_outside_job(levels[first], typical, kind))
        first++;
    while (first < end && is_outside_job(levels[end - 1], typical, kind))
        end--;

    double all = 0, working = 0, early = 0, outside = 0;
    size_t settled = first;
    for (size_t block = 0; block < blocks->count; block++) {
        all += blocks->spent[block];
        outside +=
            (block < first || block >= end) && !isnan(levels[block]) ? blocks->spent[block] : 0;
        if (block >= first && block < end && !isnan(levels[block]))
            working += blocks->spent[block];
    }
    /* Visits that settled too briefly understate, so they go: unless much of the job would go
     * with them, or a phase more sensitive than the rest. */
    while (settled < end && blocks->settle_ns[settled] < blocks->settle_ns[end - 1])
        early += blocks->spent[settled++];
    const double CLEARLY_HIGHER = 1.25, NOISE_IN_HEIGHT = 0.02;
    bool hungrier = height(blocks, levels, first, settled) >
                    CLEARLY_HIGHER * height(blocks, levels, settled, end) + NOISE_IN_HEIGHT;
    bool keep_early = settled > first &&
                      (early > working / 2 || end - settled < FEWEST_SETTLED_BLOCKS || hungrier);
    blocks_slice(blocks, keep_early ? first : settled, end, trimmed);
    return (struct cleaning){.covered = all > 0 ? working / all : 0,
                             .trimmed = all > 0 ? outside / all : 0,
                             .left_early = keep_early || early <= 0 ? 0 : early / all,
                             .early_visits = keep_early};
}

/* From the steps between neighbours, which drift and long phases barely touch. */
static double cell_noise(const struct blocks *blocks, size_t condition)
{
    const double SHARE = 0.6, NORMAL_STEP_AT_SHARE = 0.8416 * M_SQRT2;
    double steps[MAX_BLOCKS] = {NAN};
    for (size_t block = 1; block < blocks->count; block++)
        steps[block] =
            fabs(log_rate(blocks, condition, block) - log_rate(blocks, condition, block - 1));
    return finite_quantile(steps, blocks->count, SHARE) / NORMAL_STEP_AT_SHARE;
}

/* Of the typical condition, or of the slowest, whose work is the coarsest. Not of the noisiest:
 * that is often a baseline that neighbours unsettle, and merging for its sake would blur the
 * phases. */
static double telling_noise(const struct blocks *blocks)
{
    double noises[MAX_CONDITIONS] = {0}, slowest_rate = 0, slowest_noise = 0;
    for (size_t condition = 0; condition < blocks->conditions; condition++) {
        struct cell sum = {0};
        for (size_t block = 0; block < blocks->count; block++) {
            sum.cost += blocks_cell(blocks, condition, block).cost;
            sum.work += blocks_cell(blocks, condition, block).work;
        }
        noises[condition] = cell_noise(blocks, condition);
        if (sum.cost > slowest_rate * sum.work && sum.work > 0) {
            slowest_rate = sum.cost / sum.work;
            slowest_noise = noises[condition];
        }
    }
    return fmax(slowest_noise, finite_quantile(noises, blocks->conditions, 0.5));
}

static bool is_empty(const struct blocks *blocks, const double *levels, size_t condition,
                     size_t block)
{
    struct cell cell = blocks_cell(blocks, condition, block);
    return !isnan(levels[block]) && cell.cost > 0 && cell.work <= 0;
}

/* While work was being done, the share of cells with cost and none, at the condition with the most.
 */
static double empty_share(const struct blocks *blocks)
{
    double levels[MAX_BLOCKS] = {0}, most = 0;
    find_levels(blocks, levels);
    for (size_t condition = 0; condition < blocks->conditions; condition++) {
        double empty = 0, all = 0;
        for (size_t block = 0; block < blocks->count; block++) {
            empty += is_empty(blocks, levels, condition, block);
            all += !isnan(levels[block]) && blocks_cell(blocks, condition, block).cost > 0;
        }
        most = empty > 1 ? fmax(most, empty / all) : most;
    }
    return most;
}

/* To drop such a cell would drop the slowest moments, so its cost goes to the next with work. */
static void carry_empty_cells(struct blocks *blocks, size_t condition, const double *levels)
{
    double carried = 0;
    for (size_t block = 0; block < blocks->count; block++) {
        struct cell *cell = &blocks->cells[condition][block];
        if (is_empty(blocks, levels, condition, block)) {
            carried += cell->cost;
        } else if (cell->work > 0) {
            cell->cost += carried;
            carried = 0;
        }
    }
}

/* An outlier stands apart from its own block and from its condition in the blocks around. Short of
 * a factor that no cache explains, it must also be rare at its condition, or it may be a short
 * phase. */
static size_t drop_outliers_at(struct blocks *blocks, size_t condition, const double *levels,
                               double limit)
{
    double rates[MAX_BLOCKS] = {0}, offsets[MAX_BLOCKS] = {0};
    for (size_t block = 0; block < blocks->count; block++) {
        rates[block] = log_rate(blocks, condition, block);
        offsets[block] = rates[block] - levels[block];
    }
    double low = finite_quantile(rates, blocks->count, 0.1) - limit / 2;
    double high = finite_quantile(rates, blocks->count, 0.9) + limit / 2;
    size_t dropped = 0;
    for (size_t block = 0; block < blocks->count; block++) {
        size_t first = block - MIN(block, NEIGHBOURS);
        size_t end = MIN(block + NEIGHBOURS + 1, blocks->count);
        double apart = fabs(offsets[block] - finite_quantile(offsets + first, end - first, 0.5));
        bool rare = rates[block] < low || rates[block] > high;
        bool outlier = apart > log(CERTAIN_OUTLIER) || (apart > limit && rare);
        if (outlier || isnan(rates[block]))
            blocks->cells[condition][block] = (struct cell){0};
        dropped += outlier;
    }
    return dropped;
}

struct cleaning clean_blocks(const struct blocks *blocks, enum work kind, struct blocks *clean)
{
    struct cleaning result = trim(blocks, kind, clean);
    while (clean->count / 2 >= FEWEST_MERGED_BLOCKS &&
           ((!work_is_pace(kind) && telling_noise(clean) > MOST_CELL_NOISE) ||
            empty_share(clean) > MOST_EMPTY_SHARE))
        blocks_halve(clean);
    result.too_coarse = kind != WORK_PACE && empty_share(clean) > HOPELESS_EMPTY_SHARE;
    double noise = telling_noise(clean);
    result.few_counts = work_is_pace(kind) && noise > MOST_PACE_NOISE;

    double levels[MAX_BLOCKS] = {0};
    find_levels(clean, levels);
    double limit = fmax(log(LEAST_OUTLIER), OUTLIER_DEVIATIONS * noise);
    for (size_t condition = 0; condition < clean->conditions; condition++)
        if (clean->cells[condition]) {
            carry_empty_cells(clean, condition, levels);
            result.outliers += drop_outliers_at(clean, condition, levels, limit);
        }
    return result;
}
