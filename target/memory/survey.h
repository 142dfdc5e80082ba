/* Lists the resident pages of some processes and of their open files, a little at a time. A page
 * that they share is listed once. */
#pragma once

#include "target/memory/memory_files.h"
#include "target/memory/open_files.h"

enum { SPAN_PAGES = 64, OWN_MEMORY = 0 /* in place of a pid, for the pages of an open file */ };

/* Pages of one piece, within one aligned run of SPAN_PAGES. */
struct span {
    pid_t pid;
    uint32_t data_id; /* for whoever numbers the names */
    uint64_t address; /* of the run */
    uint64_t pages,
        doubtful; /* a bit each: those listed, and those of them that may be the page of zeros */
    const char *place, *name; /* as in the piece */
    bool is_variable;
};

/* A shared page counts here for each process, as it does in resident sizes. */
struct surveyed_process {
    pid_t pid;
    uint64_t seen_bytes, resident_bytes;
    uint64_t hugetlb_bytes; /* part of those, though the kernel leaves it out of resident sizes */
};

/* What outlasts each survey. The spans' names and files last as long as these. */
struct survey_stores {
    Symbols *symbols;
    GStringChunk *texts;
    OpenFiles *files;
};

typedef struct survey {
    GArray *spans;
    GArray *processes; /* struct surveyed_process, for each that has been begun */
    int refusal;       /* the errno with which a process could not be read, or 0 */

    GArray *pids, *named_ranges, *pieces;
    struct survey_stores stores;
    GHashTable *shared;
    struct memory_files memory_files;
    size_t next_piece, next_span; /* of the latest process, to walk and to check for zeros */
    uint64_t address;             /* within the piece */
} Survey;

/* It copies the arrays. */
Survey *survey_begin(GArray *pids, GArray *named_ranges, struct survey_stores stores);

/* Takes some tens of microseconds. False when the survey is complete. */
bool survey_step(Survey *survey);

void survey_free(Survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Survey, survey_free)
