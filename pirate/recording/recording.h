/* A recording as it is made: each frame goes to the file and to a live tally. */
#pragma once

#include "analysis/samples/tally.h"
#include "proto/writer.h"

typedef struct recording {
    char *path;
    Tally *tally;
    GError *write_error; /* the first; nothing is written after it */

    int fd;
    Writer *writer;
    PerfCtrDump frame;
    Condition condition;
    PerfCtrSample *samples, **pirates; /* the target's first */
    uint64_t *counts;
    GPtrArray *names, *marks, *notices; /* waiting for the next frame */
    GHashTable *notified;
} Recording;

Recording *recording_open(const char *path_pattern, const PerfHeader *header, GError **error);

/* Closes the file; a failure to do so becomes the write error. */
void recording_close(Recording *recording);
void recording_free(Recording *recording);

/* An empty frame of the declared shape, to fill and then put. */
PerfCtrDump *recording_frame(Recording *recording, PerfCtrDump__Kind kind,
                             struct condition condition);
PerfCtrDump *recording_note(Recording *recording);
void recording_put(Recording *recording);

/* These go out with the next frame. The object is NULL but for functions. */
void recording_name(Recording *recording, Name__Kind kind, size_t id, const char *text,
                    const char *object);
void recording_add_name(Recording *recording, const Name *name);
void recording_mark(Recording *recording, uint64_t monotonic_ns, const char *text);

/* Takes over the finding, and stores it with the next frame: once for each code. */
void recording_find(Recording *recording, Finding *finding);

/* Lets its code be stored once more. */
void recording_find_again(Recording *recording, enum finding_kind kind);
