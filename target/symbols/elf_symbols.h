#pragma once

#include "base/error.h"

struct symbol {
    uint64_t offset,
        size; /* a function's in its file; a variable's from where the file is loaded */
    const char *name;
};

enum symbol_kind { SYMBOL_FUNCTION, SYMBOL_VARIABLE, SYMBOL_KINDS };

/* Appends the file's symbols of that kind as struct symbol, in order of offset, with names interned
 * in texts. A file that cannot be read, or a build without elfutils, gives none. */
void read_elf_symbols(const char *path, enum symbol_kind kind, GStringChunk *texts,
                      GArray *symbols);
