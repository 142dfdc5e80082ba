/* Writes a PIRATEv1 stream. Each frame goes out in one write, so a kill loses at most that one. */
#pragma once

#include "proto/stream.h"

typedef struct writer Writer;

/* Writes the magic and the header to fd, which stays the caller's. The name is for messages. */
Writer *writer_start(int fd, const char *name, const PerfHeader *header, GError **error);
void writer_free(Writer *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Writer, writer_free)

/* For an fd that does not block: asked after each second in which it took nothing. */
void writer_give_up_when(Writer *writer, bool (*give_up)(void));

bool writer_put(Writer *writer, PerfCtrDump *frame, GError **error);
