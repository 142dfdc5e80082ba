#include "pirate/pressure/cache/loop_choice.h"

#include <math.h>

/* Each gets the benefit of the doubt about its share, which shrinks with its trials. One that holds
 * nearly all cannot be beaten by enough to matter, so the later ones are not tried. */
const struct kernel *loop_choice_next(const struct loop_choice *choice)
{
    const double NEARLY_ALL = 0.97, TRIAL_ERROR = 0.06;
    size_t best = 0;
    double highest = -1;
    for (size_t i = 0; i < CONTENDING_KERNELS; i++) {
        const struct loop_record *record = &choice->of[i];
        if (record->trials == 0 || record->held_share >= NEARLY_ALL)
            return &KERNELS[i];
        double hope = record->held_share + TRIAL_ERROR / sqrt(record->trials);
        if (hope > highest) {
            best = i;
            highest = hope;
        }
    }
    return &KERNELS[best];
}

/* The target and the other tenants change, so old trials fade. */
void loop_choice_learn(struct loop_choice *choice, const struct kernel *kernel, double held_share)
{
    const double KEPT = 0.9;
    for (size_t i = 0; i < CONTENDING_KERNELS; i++)
        choice->of[i].trials *= KEPT;
    struct loop_record *record = &choice->of[kernel - KERNELS];
    record->trials++;
    record->held_share += (held_share - record->held_share) / record->trials;
}
