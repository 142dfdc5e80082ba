/* Maps the regular files that a process has open into this one, so that the page cache behind its
 * reads and writes can be probed. */
#pragma once

#include "target/memory/pieces.h"

typedef struct open_files OpenFiles;

OpenFiles *open_files_new(void);
void open_files_free(OpenFiles *files);

/* Appends a struct piece of this process's memory for each of that one's files. Returns whether it
 * also holds a userfaultfd. */
bool open_files_map(OpenFiles *files, pid_t pid, GStringChunk *texts, GArray *pieces);

/* Unmaps those that have not been met since the last call. */
void open_files_drop_closed(OpenFiles *files);
