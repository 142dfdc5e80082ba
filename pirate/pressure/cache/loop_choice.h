/* Learns, while the target runs, which loop holds the most at one size. No loop is best at all of
 * them: a cache may drop lines that were only prefetched, but loads are slower to come round. */
#pragma once

#include "pirate/pressure/cache/kernels.h"

/* It starts as zeros. */
struct loop_choice {
    struct loop_record {
        double trials, held_share;
    } of[CONTENDING_KERNELS];
};

const struct kernel *loop_choice_next(const struct loop_choice *choice);
void loop_choice_learn(struct loop_choice *choice, const struct kernel *kernel, double held_share);
