/* Lists the resident pages of some processes, a little at a time. A page that they share is listed
 * once. */
#pragma once

#include "target/memory/peephole.h"
#include "target/memory/pieces.h"

enum { SPAN_PAGES = 64 };

/* Pages of one piece, within one aligned run of SPAN_PAGES. */
struct span {
    pid_t pid;
    uint64_t address; /* of the run */
    uint64_t pages,
        doubtful; /* a bit each: those listed, and those of them that may be the page of zeros */
    const char *place, *name; /* as in the piece */
    bool is_variable;
};

typedef struct survey {
    GArray *spans;
    uint64_t seen_bytes; /* as resident sizes count them: a shared page once for each process */
    int refusal;         /* the errno with which a process could not be read, or 0 */

    GArray *pids, *named_ranges, *pieces;
    Symbols *symbols;
    GStringChunk *texts;
    GHashTable *shared;
    struct peephole peephole;
    size_t next_pid, next_piece;
    uint64_t address, resident_bytes; /* within the piece; of its process */
} Survey;

/* It copies the arrays. The spans' names last as long as the symbols and the texts. */
Survey *survey_begin(GArray *pids, GArray *named_ranges, Symbols *symbols, GStringChunk *texts);

/* Takes some tens of microseconds. False when the survey is complete. */
bool survey_step(Survey *survey);

void survey_free(Survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Survey, survey_free)
