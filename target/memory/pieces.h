/* Cuts a process's ordinary memory into pieces, each with the name that a user would know it by. */
#pragma once

#include "target/process/mappings.h"
#include "target/symbols/symbols.h"

/* From PIRATE_DATA. */
struct named_range {
    uint64_t address, bytes;
    char name[104];
};

/* Whole pages of one mapping. */
struct piece {
    struct mapping mapping; /* cut to the piece */
    const char *place;      /* the mapping, as it is shown */
    const char *name;       /* of the variable or the named range; NULL for the rest */
    bool is_variable;
    bool is_open_file; /* then the mapping is this process's own */
};

/* An array of struct piece, with names interned in texts. Memory of a device, or of the kernel's
 * own making, is left out: reading it could have effects. */
GArray *read_pieces(pid_t pid, const GArray *named_ranges, Symbols *symbols, GStringChunk *texts);

bool is_ordinary_memory(const struct mapping *mapping);
