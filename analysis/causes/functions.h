/* Ranks functions by the time per unit of work that they gain as cache is taken. */
#pragma once

#include "analysis/curve/curve.h"

/* Times are nanoseconds per unit of work. */
struct function_gain {
    char *name, *object; /* valid UTF-8 */
    bool is_unnamed;     /* it has no symbol, and goes by its address */
    double baseline_ns, pressed_ns, gain_ns, margin_ns;
};

typedef struct ranking {
    GArray *functions; /* struct function_gain, the largest gain first; empty with no curve */
    double least_bytes, most_bytes; /* the trusted sizes that make up "pressed" */
    double baseline_ns;             /* of all functions */
    enum work work;
    bool beyond_regions; /* the curve is of regions, and the samples are not */
} Ranking;

/* Reads the curve's recording again. Fails when it was made without --functions. */
Ranking *rank_functions(const Curve *curve, GError **error);
void ranking_free(Ranking *ranking);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ranking, ranking_free)
