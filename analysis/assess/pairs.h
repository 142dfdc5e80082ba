/* Who hurts whom, from recordings of several programs that were each measured beside all. */
#pragma once

#include "analysis/assess/assessment.h"

enum { MAX_PAIRED = 10, ALONE = MAX_PAIRED };

/* Programs are known by the index of their recording, which is also theirs as a neighbour. */
struct pairs {
    const GPtrArray *assessments;
    size_t count;
    /* Those that surely slow another, and those that another surely slows; the worst first. */
    size_t bully_count, bullies[MAX_PAIRED], victim_count, victims[MAX_PAIRED];
    /* The pairing that loses least: each one's partner, or ALONE for the odd one out. */
    size_t partner[MAX_PAIRED];
    double mean_slowdown; /* under that pairing; NAN where each lacks some trusted figure */
};

struct pairs find_pairs(const GPtrArray *assessments);

/* NULL where that was not measured. */
const struct point *pair_point(const struct pairs *pairs, size_t target, size_t neighbour);

/* As it was given; valid UTF-8, to be freed. */
char *paired_command(const struct pairs *pairs, size_t program);
