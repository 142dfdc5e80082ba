/* The lines of a file of any length, plain or gzipped, in bounded memory. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct lines Lines;

Lines *lines_open(const char *path, GError **error);
void lines_close(Lines *lines);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lines, lines_close)

/* Without its ending, and the caller's to change until the next call. NULL at the end, or with an
 * error. */
char *lines_next(Lines *lines, GError **error);

/* Of the latest line, from 1. */
uint64_t lines_number(const Lines *lines);

/* When the file was last written, since 1970. */
int64_t lines_written_ns(const Lines *lines);

/* Passes over all but about so many bytes at the end. False where that takes reading them. */
bool lines_skip_to_tail(Lines *lines, size_t bytes);
