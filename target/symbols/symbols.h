/* The functions and variables of the programs and libraries that processes have mapped. */
#pragma once

#include "target/process/procfs.h"
#include "target/symbols/elf_symbols.h"

/* Both last as long as the Symbols. */
struct location {
    const char *object;          /* a path, or a name such as [vdso]; NULL outside any mapping */
    const struct symbol *symbol; /* NULL where the file names no function */
};

typedef struct symbols Symbols;

Symbols *symbols_new(void);
void symbols_free(Symbols *symbols);

/* Makes the next question about the process read its mappings again. */
void symbols_forget_process(Symbols *symbols, pid_t pid);

/* An array of struct mapping, which lasts until the process is forgotten. */
const GArray *symbols_mappings(Symbols *symbols, pid_t pid);

/* An array of struct symbol, by offset. The object is the name of one of those mappings. */
const GArray *symbols_of_object(Symbols *symbols, pid_t pid, const char *object,
                                enum symbol_kind kind);

struct location symbols_locate(Symbols *symbols, pid_t pid, uint64_t address);

/* Where the process has a function of that name; 0 when nowhere. */
uint64_t symbols_address(Symbols *symbols, pid_t pid, const char *name);
