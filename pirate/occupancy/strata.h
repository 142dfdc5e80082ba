/* Decides where to probe. Memory in which hits were seen is one stratum, and the rest is another.
 * Each gets its own probes, so a few hot megabytes are not lost among gigabytes of cold ones. */
#pragma once

#include "pirate/occupancy/probe.h"
#include "target/memory/survey.h"

/* Each stratum is judged by the limit of the same number. */
enum stratum { STRATUM_HOT = LIMIT_FITTED, STRATUM_COLD = LIMIT_STRICT, STRATA };

typedef struct strata Strata;

Strata *strata_new(void);
void strata_free(Strata *strata);

/* Takes a share in a complete survey's spans. What was learnt of them before is kept. */
void strata_replace(Strata *strata, GArray *spans);

size_t strata_spans(const Strata *strata);
uint64_t strata_bytes(const Strata *strata, enum stratum stratum);

struct draw {
    const struct span *span;
    uint64_t page_address, turn;
    bool doubtful; /* it may be the page of zeros */
    size_t index;
};

/* A page of a stratum that is not empty; each is as likely as the next. */
struct draw strata_draw(Strata *strata, enum stratum stratum);

/* What a probe found may move its span to the other stratum. */
void strata_learn(Strata *strata, const struct draw *draw, bool hit);
