/* The functions and variables of the programs and libraries that processes have mapped. */
#pragma once

#include "target/process/mappings.h"
#include "target/process/procfs.h"
#include "target/symbols/object_file.h"

/* All of it lasts as long as the Symbols. Equal texts are one and the same. */
struct location {
    const char *object;   /* a path, or a name such as [vdso]; NULL outside any mapping */
    const char *function; /* not yet demangled; NULL where none is known to be there */
    bool is_unnamed;      /* the function has no symbol, and goes by its address */
    ObjectFile *file;     /* NULL for code that is in no file */
    uint64_t offset;      /* of the address, in that file */
};

typedef struct symbols Symbols;

Symbols *symbols_new(void);
void symbols_free(Symbols *symbols);

/* Makes the next question about the process read its mappings again. */
void symbols_forget_process(Symbols *symbols, pid_t pid);

/* An array of struct mapping, which lasts until the process is forgotten. */
const GArray *symbols_mappings(Symbols *symbols, pid_t pid);

/* An array of struct symbol, by offset, for the file of one of the process's mappings. */
const GArray *symbols_of_object(Symbols *symbols, pid_t pid, const struct mapping *mapping,
                                enum symbol_kind kind);

/* The mapping holds the address. The process may have ended. */
struct location symbols_locate(Symbols *symbols, pid_t pid, const struct mapping *mapping,
                               uint64_t address);

/* Where the process has a function of that name; 0 when nowhere. */
uint64_t symbols_address(Symbols *symbols, pid_t pid, const char *name);
