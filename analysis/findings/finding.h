/* Something that is off: a row of table.def, with the particulars of one case. To add one, write
 * its row, and a FIND where it is detected. */
#pragma once

#include "base/error.h"

#include <inttypes.h>

/* The gravest last. */
enum withholds {
    WITHHOLDS_NOTHING,
    WITHHOLDS_SAMPLE,
    WITHHOLDS_POINT,
    WITHHOLDS_FIGURE,
    /* These three are the doubts. */
    WITHHOLDS_ALL_CLEAR,  /* a check was not made, which only a flat curve needs */
    WITHHOLDS_PASS,       /* the slowdowns may be understated, so they meet no budget */
    WITHHOLDS_EVERY_PASS, /* the recording is of less than the job, so no figure of it does */
    WITHHOLDS_CURVE,
};

enum finding_kind {
#define ROW(name, ...) FINDING_##name,
#include "analysis/findings/table.def"
#undef ROW
    FINDING_KINDS
};

/* By name, so that the compiler checks FIND's arguments against them. */
#define ROW(name, code, withholds, cause, remedy) static const char CAUSE_OF_##name[] = cause;
#include "analysis/findings/table.def"
#undef ROW

struct finding_row {
    const char *code;
    enum withholds withholds;
    const char *cause, *remedy;
};

const struct finding_row *finding_row(enum finding_kind kind);

/* "all-clear" */
const char *withholds_name(enum withholds withholds);

/* Its texts are printable. */
typedef struct finding {
    enum finding_kind kind;
    enum withholds withholds;
    char *code, *cause;
    char *remedy;       /* or NULL */
    char *first_remedy; /* where another way was added to the remedy; else NULL */
    GStrv command;      /* that the remedy leads up to, or NULL */
} Finding;

/* A new one, as in FINDING(HOST_STEAL, percent). */
#define FINDING(...) finding_new(KIND_NAMED(__VA_ARGS__, 0), CAUSE_OF_##__VA_ARGS__)
#define KIND_NAMED(name, ...) FINDING_##name
Finding *finding_new(enum finding_kind kind, const char *cause, ...) G_GNUC_PRINTF(2, 3);

void finding_free(Finding *finding);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Finding, finding_free)

/* Each returns the finding. The first replaces the remedy, and the second takes over the command.
 */
Finding *finding_advise(Finding *finding, const char *remedy, ...) G_GNUC_PRINTF(2, 3);
Finding *finding_suggest(Finding *finding, GStrv command);

/* Adds another way to its remedy. Returns the finding. */
Finding *finding_offer(Finding *finding, const char *other_remedy);

static inline bool finding_is_doubt(const Finding *finding)
{
    return finding->withholds >= WITHHOLDS_ALL_CLEAR && finding->withholds < WITHHOLDS_CURVE;
}

/* Owns its findings, and keeps them in the order of the table. */
typedef GPtrArray Findings;
Findings *findings_new(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Findings, g_ptr_array_unref)

/* Each returns the finding. */
#define FIND(findings, ...) findings_add(findings, FINDING(__VA_ARGS__))
Finding *findings_add(Findings *findings, Finding *finding);

/* The first with that code, or NULL. g_ptr_array_remove takes it back. */
Finding *findings_with_code(const Findings *findings, const char *code);

/* The first of the gravest that withhold from `least` to `most`, or NULL. */
const Finding *findings_gravest(const Findings *findings, enum withholds least,
                                enum withholds most);

#define EACH_FINDING(finding_, findings)                                                           \
    for (Finding **at_ = (Finding **)(findings)->pdata, *(finding_);                               \
         at_ && at_ < (Finding **)(findings)->pdata + (findings)->len && ((finding_) = *at_);      \
         at_++)
