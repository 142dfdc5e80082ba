/* The recorder's side of the progress file. Nothing in the file is trusted: it is read by copy. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "target/memory/pieces.h"

enum { PROGRESS_IDS = 256 };

/* By id. Region 0 is any region. */
struct progress_counts {
    size_t points, regions;
    uint64_t point[PROGRESS_IDS], region_ns[PROGRESS_IDS], region_ends[PROGRESS_IDS];
};

struct progress_mark {
    uint64_t monotonic_ns;
    char text[112];
};

struct progress_troubles {
    bool damaged, out_of_slots;
    uint64_t unbalanced_ends, open_regions, lost_marks, unnamed_data;
};

typedef struct progress Progress;

/* Ids stay the same from one file to the next. */
Progress *progress_new(void);
void progress_free(Progress *progress);

/* Starts on a fresh file; returns its path, for the target's environment. */
const char *progress_create_file(Progress *progress, GError **error);
int progress_fd(const Progress *progress);

/* Starts on the file that a running process's environment names, if it names one. */
void progress_find_file(Progress *progress, pid_t pid);

void progress_read(Progress *progress, uint64_t now_ns, struct progress_counts *counts);

/* Turns *after into what happened since *before. */
void progress_subtract(Progress *progress, const struct progress_counts *before,
                       struct progress_counts *after);

/* The name of an id that a reading has shown. */
const char *progress_name(const Progress *progress, bool region, size_t id);

/* The marks that were there at the last reading, oldest first, each once. */
bool progress_next_mark(Progress *progress, struct progress_mark *mark);

/* Fills an array of struct named_range with those of the last reading, oldest first. */
void progress_named_ranges(const Progress *progress, GArray *ranges);

/* As of the last reading. */
struct progress_troubles progress_troubles(const Progress *progress);
