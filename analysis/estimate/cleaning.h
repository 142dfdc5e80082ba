/* Prepares blocks for estimating: no start-up, enough work in each cell, no lone outliers. */
#pragma once

#include "analysis/samples/blocks.h"
#include "analysis/samples/work.h"

struct cleaning {
    size_t outliers;   /* cells that were emptied */
    double covered;    /* the share of the cost during which this work was being done */
    double trimmed;    /* the share, at either end, whose bytes moved in bulk */
    double left_early; /* the share left out because it came before the settling last grew */
    bool early_visits; /* blocks from before the settling last grew had to stay in */
    bool too_coarse;   /* many cells have cost and no work, even when merged */
    bool few_counts;   /* pace rests on so few lines that cells are noisy */
};

/* Fills *clean, to be freed with blocks_clear. Each of its cells has cost and work, or neither. */
struct cleaning clean_blocks(const struct blocks *blocks, enum work kind, struct blocks *clean);
