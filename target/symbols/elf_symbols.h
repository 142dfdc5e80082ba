#pragma once

#include "base/error.h"

struct symbol {
    /* A function's offset is in its file, and a variable's is from where the file is loaded. */
    uint64_t offset, size;
    const char *name;
};

enum symbol_kind {
    SYMBOL_FUNCTION,
    SYMBOL_VARIABLE,
    SYMBOL_UNNAMED, /* every function that can be unwound, with a name made of its address */
    SYMBOL_KINDS
};

/* Appends the file's symbols of that kind as struct symbol, in order of offset, with names interned
 * in texts. A file that cannot be read, or a build without elfutils, gives none. */
void read_elf_symbols(const char *path, enum symbol_kind kind, GStringChunk *texts,
                      GArray *symbols);
