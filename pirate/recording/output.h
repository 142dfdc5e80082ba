/* The file that a recording goes to. */
#pragma once

#include "proto/stream.h"

/* The pattern with its %d or %03d filled in; NULL when it has none. */
char *numbered_path(const char *pattern, unsigned number);

/* Opens it for writing, and keeps an earlier file as PATH.old. It is locked until it is closed.
 * Sets *path, to be freed. -1 on failure. */
int output_open(const char *pattern, char **path, GError **error);
