/* Decides which lines to probe. Pages in which hits were seen, their neighbours and the rest each
 * get their own lines, so that a few hot megabytes are not lost among gigabytes of cold ones. A
 * poor division costs precision, and never bias. */
#pragma once

#include "target/memory/survey.h"

/* The last is the rest of the open files. */
enum stratum { STRATUM_TOUCHED, STRATUM_NEAR, STRATUM_REST, STRATUM_FILES, STRATA };

enum { ROUND_LINES = 64, MOST_DRAWS = ROUND_LINES + STRATA };

typedef struct strata Strata;

Strata *strata_new(void);
void strata_free(Strata *strata);

/* Takes a share in a complete survey's spans. What was learnt of them before is kept. */
void strata_replace(Strata *strata, GArray *spans);

uint64_t strata_lines(const Strata *strata);

struct draw {
    pid_t pid;
    uint32_t data_id;
    uint64_t line, other_line; /* addresses in one page, far apart */
    double bytes;              /* that it stands for */
    enum stratum stratum;
    uint32_t span; /* for strata_learn */
};

/* About so many lines, and at most STRATA more, that stand for all of the memory, those of one
 * process together. None stands for fewer lines than `least_spacing`. Returns how many. */
size_t strata_draw(Strata *strata, size_t about, double least_spacing, struct draw *draws);

/* From a line's first probe. */
void strata_learn(Strata *strata, const struct draw *draw, bool hit);

/* From a probe that hit soon after the first. */
void strata_note_touch(Strata *strata, const struct draw *draw);
