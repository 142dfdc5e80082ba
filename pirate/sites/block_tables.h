/* Finds and reads the tables that the preloaded library keeps in the target's processes. */
#pragma once

#include "analysis/findings/finding.h"
#include "target/preload/allocation_table.h"
#include "target/process/mappings.h"

/* One process's. */
typedef struct block_table {
    pid_t pid, thread; /* the second is living, and is read through */
    uint64_t address;  /* 0 while it has none */
    struct allocation_head head;
    GArray *mappings;
    uint64_t next_look_ns;
    unsigned times_lacking;

    /* For whoever draws from it. */
    size_t next_bucket;
    uint64_t drawn_ns;
} BlockTable;

typedef struct block_tables BlockTables;

BlockTables *block_tables_new(void);
void block_tables_free(BlockTables *tables);

/* With a fresh head, and until the next call. NULL where the process has none that can be read.
 * What keeps it from having a whole one is added to the findings, once for each code. */
BlockTable *block_table_of(BlockTables *tables, pid_t pid, uint64_t now_ns, Findings *findings);

/* Each returns how many blocks it left in the array, which has room for all those places. */
size_t read_large_blocks(const BlockTable *table, struct sampled_block *blocks);
size_t read_buckets(const BlockTable *table, size_t first, size_t count,
                    struct sampled_block *blocks);

/* An instruction, and the mapping that has it, whose name lasts as long as the tables. */
struct call {
    uint64_t address;
    struct mapping mapping; /* with no name where there is none */
};

/* The calls that led to the block, the innermost first. Returns how many; 0 when not known. */
size_t read_calls(BlockTables *tables, BlockTable *table, const struct sampled_block *block,
                  struct call calls[STACK_DEPTH]);
