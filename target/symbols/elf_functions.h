#pragma once

#include "base/error.h"

struct symbol {
    uint64_t offset, size; /* in its file */
    const char *name;
};

/* Appends the file's functions as struct symbol, in order of offset, with names interned in texts.
 * A file that cannot be read, or a build without elfutils, gives none. */
void read_elf_functions(const char *path, GStringChunk *texts, GArray *functions);
