#include "analysis/estimate/estimate.h"

#include "analysis/estimate/core_effect.h"
#include "base/statistics.h"

#include <math.h>

/* The error then moves by about 2% from one seed to the next; any fixed seed will do. */
enum { RESAMPLES = 1000, SEED = 2011 };

/* What one block's work would cost at a condition, and at the baseline. */
struct pair {
    double pressed, baseline;
};

/* The indices of a condition, and of its baseline. */
struct contrast {
    size_t pressed, baseline;
};

/* All the work of a block: that of its good cells, scaled up to all the cost that it spent. */
static struct cell whole_block(const struct blocks *blocks, size_t block)
{
    struct cell sum = {0};
    for (size_t condition = 0; condition < blocks->conditions; condition++) {
        sum.cost += blocks_cell(blocks, condition, block).cost;
        sum.work += blocks_cell(blocks, condition, block).work;
    }
    double spent = blocks->spent[block];
    return (struct cell){spent, sum.cost > 0 ? sum.work * spent / sum.cost : 0};
}

static double resampled_log_error(const struct pair *pairs, size_t count)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    struct moments ratios = {0};
    for (int i = 0; i < RESAMPLES; i++) {
        struct pair sum = {0};
        for (size_t drawn = 0; drawn < count; drawn++) {
            const struct pair *pair = &pairs[(uint64_t)g_rand_int(random) * count >> 32];
            sum.pressed += pair->pressed;
            sum.baseline += pair->baseline;
        }
        moments_add(&ratios, log(sum.pressed / sum.baseline));
    }
    /* Resampling few blocks understates their spread by this factor. */
    return sqrt(moments_variance(&ratios) * (double)count / (double)(count - 1));
}

/* Of each block's departure from the whole with the next block's, in standard errors. */
static double persistence(const struct pair *pairs, size_t count, struct pair sum)
{
    double squares = 0, products = 0, previous = 0;
    for (size_t i = 0; i < count; i++) {
        double departure = pairs[i].pressed / sum.pressed - pairs[i].baseline / sum.baseline;
        squares += departure * departure;
        products += departure * previous;
        previous = departure;
    }
    return products / squares * sqrt((double)count);
}

/* Whether the blocks' slowdowns fall into two distinct groups, as a program's phases do. */
static bool has_two_phases(const struct pair *pairs, size_t count)
{
    const double DISTINCT = 0.8; /* of the variance; the halves of a bell curve explain 0.64 */
    double logs[MAX_BLOCKS], lower_sum = 0, explained = 0;
    struct moments all = {0};
    for (size_t i = 0; i < count; i++)
        moments_add(&all, logs[i] = log(pairs[i].pressed / pairs[i].baseline));
    quantile(logs, count, 0.5);
    for (size_t lower = 1; lower < count; lower++) {
        lower_sum += logs[lower - 1] - all.mean;
        explained =
            fmax(explained, lower_sum * lower_sum * all.count / (double)(lower * (count - lower)));
    }
    return explained > DISTINCT * all.squares;
}

/* Other tenants move the slowdown itself, for many sweeps at a time. Such blocks are not
 * independent, so they are joined into a few long ones. Phases last too, but they are the job,
 * and no noise. Returns how many blocks are left. */
static size_t join_persistent_blocks(struct pair *pairs, size_t count, struct pair sum)
{
    enum { JOINED = 6 };
    const double PLAINLY = 2.33; /* by chance, one time in a hundred */
    if (count <= JOINED || !(persistence(pairs, count, sum) > PLAINLY) ||
        has_two_phases(pairs, count))
        return count;
    for (size_t from = 1; from < count; from++) {
        struct pair moved = pairs[from], *to = &pairs[from * JOINED / count];
        pairs[from] = (struct pair){0};
        *to = (struct pair){to->pressed + moved.pressed, to->baseline + moved.baseline};
    }
    return JOINED;
}

static bool have_work(struct cell pressed, struct cell base)
{
    return pressed.work > 0 && base.work > 0;
}

/* By how much the core was slower at a condition than at the baseline, over the blocks. */
static struct moments core_gaps(const struct blocks *blocks, struct contrast contrast)
{
    struct moments gaps = {0};
    for (size_t block = 0; block < blocks->count; block++) {
        struct cell pressed = blocks_cell(blocks, contrast.pressed, block),
                    base = blocks_cell(blocks, contrast.baseline, block);
        if (have_work(pressed, base))
            moments_add(&gaps, pressed.log_core_ticks - base.log_core_ticks);
    }
    return gaps;
}

/* To divide by a small count reads high, most at sizes with few visits. Speeds, as shares of the
 * block's own, have no such bias, but they weigh unlike phases only roughly. */
static struct pair pair_of(bool few_counts, struct cell whole, struct cell pressed,
                           struct cell base)
{
    if (!few_counts)
        return (struct pair){whole.work * pressed.cost / pressed.work,
                             whole.work * base.cost / base.work};
    double weight = whole.cost * whole.cost / whole.work;
    return (struct pair){weight * base.work / base.cost, weight * pressed.work / pressed.cost};
}

/* Each block's cost at the condition is what it would be at the core's speed in its baseline. */
static struct slowdown slowdown_by_slope(const struct blocks *blocks, const struct cell *wholes,
                                         bool few_counts, struct contrast contrast,
                                         double core_slope)
{
    struct pair pairs[MAX_BLOCKS], sum = {0};
    size_t count = 0;
    for (size_t block = 0; block < blocks->count; block++) {
        struct cell pressed = blocks_cell(blocks, contrast.pressed, block),
                    base = blocks_cell(blocks, contrast.baseline, block);
        if (!have_work(pressed, base))
            continue;
        pressed.cost = cost_at_core_speed_of(pressed, base, core_slope);
        pairs[count] = pair_of(few_counts, wholes[block], pressed, base);
        sum.pressed += pairs[count].pressed;
        sum.baseline += pairs[count++].baseline;
    }
    if (count < FEWEST_BLOCKS)
        return (struct slowdown){NAN, NAN, count};
    /* What lasts a quarter of a joined block still links it to the next, and hides this much. */
    const double STILL_LINKED = 1.15;
    size_t joined = join_persistent_blocks(pairs, count, sum);
    double log_error = resampled_log_error(pairs, joined) * (joined < count ? STILL_LINKED : 1);
    return (struct slowdown){sum.pressed / sum.baseline, log_error, joined};
}

/* The order of visits is random, so only the pressure itself can leave a lasting gap. */
static bool is_by_chance(const struct moments *gaps)
{
    const double RARELY = 0.01;
    return fabs(gaps->mean) <= moments_margin(gaps, RARELY);
}

static struct slowdown slowdown_at(const struct blocks *blocks, const struct cell *wholes,
                                   bool few_counts, struct contrast contrast,
                                   struct core_effect core)
{
    struct moments gaps = core_gaps(blocks, contrast);
    if (core.slope == 0 || isnan(gaps.mean) || gaps.count < FEWEST_BLOCKS)
        return slowdown_by_slope(blocks, wholes, few_counts, contrast, 0);
    struct slowdown slowdown = slowdown_by_slope(blocks, wholes, few_counts, contrast, core.slope);
    /* The slope was fitted in part to these pairs, which lose that part of a degree of freedom. */
    double lost = fmin(gaps.squares / 2 / core.squares, 1);
    slowdown.log_error =
        hypot(slowdown.log_error * sqrt((gaps.count - 1) / (gaps.count - 1 - lost)),
              core.slope_error * gaps.mean);
    /* A gap that is no chance may belong to the slowdown, so the interval spans both readings. */
    if (!is_by_chance(&gaps))
        slowdown.log_error +=
            fabs(core.slope * gaps.mean) / student_t(INTERVAL_MISS, slowdown.blocks - 1);
    return slowdown;
}

static void describe_baseline(const struct blocks *blocks, const struct cell *wholes,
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
        sum.cost += wholes[block].work * rates[count++];
        sum.work += wholes[block].work;
    }
    estimate->baseline_cost = count ? sum.cost / sum.work : NAN;
    estimate->baseline_spread = count < FEWEST_BLOCKS
                                    ? NAN
                                    : (quantile(rates, count, 0.9) - quantile(rates, count, 0.1)) /
                                          (2 * quantile(rates, count, 0.5));
}

static bool is_a_baseline(const size_t baseline_of[MAX_CONDITIONS], size_t condition)
{
    for (size_t other = 0; other < MAX_CONDITIONS; other++)
        if (baseline_of[other] == condition)
            return true;
    return false;
}

void estimate_slowdowns(const struct blocks *blocks, const size_t baseline_of[MAX_CONDITIONS],
                        enum work kind, struct estimate *estimate)
{
    struct blocks clean;
    *estimate = (struct estimate){.cleaning = clean_blocks(blocks, kind, &clean)};
    if (estimate->cleaning.too_coarse)
        blocks_clear(&clean);

    struct cell wholes[MAX_BLOCKS] = {{0}};
    for (size_t block = 0; block < clean.count; block++)
        wholes[block] = whole_block(&clean, block);
    struct core_effect core = fit_core_effect(&clean, work_is_whole(kind));
    estimate->at_equal_core_speed = core.slope > 0;
    for (size_t condition = 0; condition < MAX_CONDITIONS; condition++) {
        estimate->at[condition] =
            slowdown_at(&clean, wholes, estimate->cleaning.few_counts,
                        (struct contrast){condition, baseline_of[condition]}, core);
        estimate->has_curve |=
            isfinite(estimate->at[condition].value) && !is_a_baseline(baseline_of, condition);
    }
    if (!estimate->has_curve)
        estimate->at[0].value = estimate->at[0].log_error = NAN;
    describe_baseline(&clean, wholes, estimate);
    blocks_clear(&clean);
}

double slowdown_bound(struct slowdown slowdown, double miss_probability, int side)
{
    if (!isfinite(slowdown.value))
        return NAN;
    double error =
        side < 0 && slowdown.log_error_below > 0 ? slowdown.log_error_below : slowdown.log_error;
    return slowdown.value * exp(side * student_t(miss_probability, slowdown.blocks - 1) * error -
                                (side < 0 ? slowdown.log_excess : 0));
}
