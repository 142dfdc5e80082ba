#include "analysis/estimate/core_effect.h"

#include "base/statistics.h"

#include <math.h>

enum grouping { BY_BLOCK, BY_CONDITION, GROUPINGS };

struct observation {
    size_t group[GROUPINGS];
    double log_ticks, log_cost;
};

static GArray *observations_in(const struct blocks *blocks)
{
    GArray *observations = g_array_new(false, false, sizeof(struct observation));
    for (size_t condition = 0; condition < blocks->conditions; condition++)
        for (size_t block = 0; block < blocks->count; block++) {
            struct cell cell = blocks_cell(blocks, condition, block);
            struct observation each = {
                {block, condition}, cell.log_core_ticks, log(cell.cost / cell.work)};
            if (isfinite(each.log_ticks + each.log_cost))
                g_array_append_val(observations, each);
        }
    return observations;
}

/* Takes off the means of its group from each. Returns how many groups there are. */
static size_t centre(struct observation *all, size_t count, enum grouping by)
{
    enum { ROOM = MAX_BLOCKS + MAX_CONDITIONS };
    struct moments ticks[ROOM] = {{0}}, costs[ROOM] = {{0}};
    size_t groups = 0;
    for (const struct observation *each = all; each < all + count; each++) {
        groups += ticks[each->group[by]].count == 0;
        moments_add(&ticks[each->group[by]], each->log_ticks);
        moments_add(&costs[each->group[by]], each->log_cost);
    }
    for (struct observation *each = all; each < all + count; each++) {
        each->log_ticks -= ticks[each->group[by]].mean;
        each->log_cost -= costs[each->group[by]].mean;
    }
    return groups;
}

struct core_effect fit_core_effect(const struct blocks *blocks, bool same_work)
{
    /* Where blocks lack some conditions, each centring disturbs the other a little. */
    enum { PASSES = 4 };
    g_autoptr(GArray) observations = observations_in(blocks);
    struct observation *all = (struct observation *)observations->data;
    size_t count = observations->len, fitted = 0;
    if (count == 0)
        return (struct core_effect){0};
    for (int pass = 0; pass < PASSES; pass++) {
        fitted = same_work ? 1 : centre(all, count, BY_BLOCK);
        fitted += centre(all, count, BY_CONDITION);
    }
    double squares = 0, products = 0, cost_squares = 0;
    for (const struct observation *each = all; each < all + count; each++) {
        squares += each->log_ticks * each->log_ticks;
        products += each->log_ticks * each->log_cost;
        cost_squares += each->log_cost * each->log_cost;
    }
    if (count <= fitted)
        return (struct core_effect){0};
    double slope = products / squares,
           error = sqrt(fdim(cost_squares, slope * products) / (double)(count - fitted) / squares);
    return slope > student_t(INTERVAL_MISS, count - fitted) * error
               ? (struct core_effect){slope, error, squares}
               : (struct core_effect){0};
}
