/* What the probes of one window found, on its way into a frame. */
#pragma once

#include "pirate/sensor/references.h"
#include "pirate/sensor/strata.h"

typedef struct evidence Evidence;

/* A round as it was probed once. Its weight is the time that it stands for. */
struct probed_round {
    const struct draw *draws;
    const bool *was_held; /* at the first probe */
    const uint8_t *steps;
    size_t count;
    unsigned miss_step;
    double weight;
    bool began_at_baseline;
};

struct seen_memory {
    double resident_bytes, unseen_bytes;
};

/* What differed from the reading before, and from the one before that. */
struct changes {
    double bytes[CHANGE_AGES], exposure_ns[CHANGE_AGES];
};

Evidence *evidence_new(void);
void evidence_free(Evidence *evidence);

/* Forgets all but the long spans, which are kept until they are stored. */
void evidence_begin(Evidence *evidence, bool outside);

void evidence_add_references(Evidence *evidence, const struct histogram found[REFERENCES]);
void evidence_add_first(Evidence *evidence, const struct probed_round *round,
                        struct seen_memory memory);
void evidence_add_revisit(Evidence *evidence, const struct probed_round *round, int span,
                          double exposure_ns);
void evidence_add_changes(Evidence *evidence, const struct changes *changes);

/* It lasts until the next call. The memory stands in where there was no round. */
Probes *evidence_store(Evidence *evidence, struct seen_memory latest);
