/* How soon the target touches a line after a probe has flushed it, at each age of the probe. The
 * miss curve is made from this. */
#pragma once

#include "analysis/probes/load_times.h"

/* Each takes every so-manyth sample at the baseline, and those that follow it. */
enum { AGE_GROUPS = 16 };

/* Bytes are summed over probes. */
struct age_sums {
    double waiting_bytes; /* that had not been touched at the probe before */
    double exposure;      /* those, times the nanoseconds since then */
    double touched_bytes, touched_squares;
    double coarsest_squares; /* over waiting_bytes, what one more hit would have added */
};

struct age_group {
    struct age_sums at[AGE_SPANS];
    double resident_bytes, elapsed_ns; /* the first is summed with the second as its weight */
};

struct touched_part {
    double bytes[AGE_SPANS];
};

struct ages {
    uint64_t baselines;
    struct age_group groups[AGE_GROUPS];
    GArray *parts; /* struct touched_part, by the data's id; NULL at first */
};

/* A sample that was not rejected. Its exposure is also added to that of its condition. */
void ages_add(struct ages *ages, const PerfCtrDump *frame, bool at_baseline,
              double exposure[AGE_SPANS]);
void ages_clear(struct ages *ages);
