/* The function, source file and line of an instruction, from DWARF. Debug files are found as
 * elfutils' own tools find them, which ask servers only where DEBUGINFOD_URLS lists some. */
#pragma once

#include "base/error.h"

struct source_frame {
    const char *function; /* not yet demangled */
    const char *file;     /* NULL where it is not known */
    unsigned line;
};

typedef struct debug_info DebugInfo;

/* Takes over *fd, or opens the path where that is -1. NULL for a file that cannot be read, and in
 * a build without elfutils. */
DebugInfo *debug_info_open(const char *path, int *fd, GStringChunk *texts);
void debug_info_free(DebugInfo *info);

/* Appends a struct source_frame for the function at that offset in the file, and one for each that
 * it was inlined into. Appends none where it has no name. Texts are interned. */
void debug_info_describe(DebugInfo *info, uint64_t offset, GArray *frames);

bool debug_servers_are_set(void);
