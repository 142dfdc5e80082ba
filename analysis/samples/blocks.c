#include "analysis/samples/blocks.h"

#include <math.h>
#include <string.h>

static void merge(struct cell *into, struct cell cell)
{
    into->cost += cell.cost;
    into->work += cell.work;
    if (cell.cost > 0)
        into->log_core_ticks +=
            (cell.log_core_ticks - into->log_core_ticks) * (cell.cost / into->cost);
}

void blocks_halve(struct blocks *blocks)
{
    for (size_t from = 1; from < blocks->count; from++) {
        size_t to = from / 2;
        for (size_t condition = 0; condition < blocks->conditions; condition++) {
            struct cell *cells = blocks->cells[condition];
            if (!cells)
                continue;
            merge(&cells[to], cells[from]);
            cells[from] = (struct cell){0};
        }
        merge(&blocks->apart[to], blocks->apart[from]);
        blocks->apart[from] = (struct cell){0};
        blocks->spent[to] += blocks->spent[from];
        blocks->spent[from] = 0;
        if (from % 2 == 0)
            blocks->settle_ns[to] = blocks->settle_ns[from];
    }
    blocks->count = (blocks->count + 1) / 2;
    blocks->sweeps_each *= 2;
}

void blocks_begin_sweep(struct blocks *blocks, uint64_t settle_ns)
{
    if (blocks->sweeps_in_last < blocks->sweeps_each) {
        blocks->sweeps_in_last++;
        return;
    }
    if (blocks->count == MAX_BLOCKS)
        blocks_halve(blocks);
    blocks->sweeps_each = MAX(blocks->sweeps_each, 1);
    blocks->sweeps_in_last = 1;
    blocks->settle_ns[blocks->count++] = settle_ns;
}

void blocks_add(struct blocks *blocks, size_t condition, struct cell cell)
{
    if (!blocks->cells[condition]) {
        blocks->cells[condition] = g_new0(struct cell, MAX_BLOCKS);
        blocks->conditions = MAX(blocks->conditions, condition + 1);
    }
    merge(&blocks->cells[condition][blocks->count - 1], cell);
}

void blocks_add_apart(struct blocks *blocks, struct cell cell)
{
    merge(&blocks->apart[blocks->count - 1], cell);
}

void blocks_slice(const struct blocks *blocks, size_t first, size_t end, struct blocks *slice)
{
    size_t count = end - first;
    *slice = (struct blocks){
        .count = count, .sweeps_each = blocks->sweeps_each, .conditions = blocks->conditions};
    memcpy(slice->spent, blocks->spent + first, count * sizeof *slice->spent);
    memcpy(slice->settle_ns, blocks->settle_ns + first, count * sizeof *slice->settle_ns);
    for (size_t condition = 0; condition < blocks->conditions; condition++) {
        if (!blocks->cells[condition])
            continue;
        slice->cells[condition] = g_new0(struct cell, MAX_BLOCKS);
        memcpy(slice->cells[condition], blocks->cells[condition] + first,
               count * sizeof(struct cell));
    }
}

void blocks_clear(struct blocks *blocks)
{
    for (size_t condition = 0; condition < blocks->conditions; condition++)
        g_free(blocks->cells[condition]);
    *blocks = (struct blocks){0};
}

double cost_at_core_speed_of(struct cell cell, struct cell other, double core_slope)
{
    double gap = other.log_core_ticks - cell.log_core_ticks;
    return isfinite(gap) ? cell.cost * exp(core_slope * gap) : cell.cost;
}

void blocks_take_out(struct blocks *blocks, const struct blocks *spared,
                     const size_t baseline_of[MAX_CONDITIONS], double core_slope)
{
    const double LEAST_LEFT = 0.1; /* of the work; noise alone could leave none */
    for (size_t condition = 1; condition < spared->conditions; condition++)
        for (size_t block = 0; spared->cells[condition] && block < spared->count; block++) {
            struct cell *cell = &blocks->cells[condition][block],
                        baseline = blocks_cell(blocks, baseline_of[condition], block);
            double cost = spared->cells[condition][block].cost;
            if (cost <= 0 || baseline.cost <= 0)
                continue;
            baseline.cost = cost_at_core_speed_of(baseline, *cell, core_slope);
            cell->cost -= cost;
            cell->work =
                MAX(cell->work - cost * baseline.work / baseline.cost, LEAST_LEFT * cell->work);
        }
}
