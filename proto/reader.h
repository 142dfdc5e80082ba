/* Reads a PIRATEv1 stream, frame by frame, in bounded memory. */
#pragma once

#include "proto/stream.h"

typedef struct reader Reader;

/* Opens a file, or standard input for "-", and reads its header. */
Reader *reader_open(const char *path, GError **error);

/* Each share is closed like the original; the last one closes the file. */
Reader *reader_share(Reader *reader);
void reader_close(Reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reader, reader_close)

/* The path, or "standard input". */
const char *reader_name(const Reader *reader);

/* It has t_setup and p_setup, at least one pirate, and counters within the limits. */
const PerfHeader *reader_header(const Reader *reader);

/* The frame has the shape that the header declares, and lasts until the visitor returns. */
typedef bool (*frame_visitor)(const PerfCtrDump *frame, void *context, GError **error);

/* Visits every whole frame, from the first. It may be called again: a pipe is kept in a temporary
 * file for that. An error, the visitor's too, names the file and the byte. */
bool reader_each(Reader *reader, frame_visitor visit, void *context, GError **error);

/* Where the frame being visited begins; afterwards, where the whole frames stop. */
uint64_t reader_offset(const Reader *reader);

/* After the end: whether the file stopped inside a frame. */
bool reader_truncated(const Reader *reader);
