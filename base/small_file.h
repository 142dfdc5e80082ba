/* Files that are read in one go, as those of /proc and /sys are. */
#pragma once

#include "base/error.h"

/* Reads a small file, with no allocation, as a string; the path is a format. */
bool read_small_file(char *text, size_t room, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The same for a file that is read again and again: *fd is -1 at first, and then keeps it open,
 * which saves most of the cost. With a NULL fd, nothing is kept. */
bool reread_small_file(int *fd, char *text, size_t room, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
void close_kept_file(int *fd);

/* The number after the key in such a text; 0 when the key is not there. */
uint64_t number_after(const char *text, const char *key);

#define STREAM_MAGIC "PIRATEv1"

/* By its first bytes. What is missing, unreadable or no regular file counts as empty. */
enum file_kind { FILE_EMPTY, FILE_RECORDING, FILE_DATABASE, FILE_OTHER };
enum file_kind file_kind(const char *path);
