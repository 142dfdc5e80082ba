/* Numbers the call stacks that allocate, alike in every process and run, and names their calls. */
#pragma once

#include "pirate/recording/recording.h"
#include "pirate/sites/block_tables.h"
#include "target/symbols/symbols.h"

typedef struct site_names SiteNames;

/* The symbols are used only by the last two functions, which may be another thread's. */
SiteNames *site_names_new(Symbols *symbols);
void site_names_free(SiteNames *names);

/* Under MAX_SITES. Stacks that are not known, and those past that many, share one with no calls. */
uint32_t site_names_id(SiteNames *names, BlockTables *tables, BlockTable *table,
                       const struct sampled_block *block);

/* Tells the recording of new sites, by their symbols. */
void site_names_tell(SiteNames *names, Recording *recording);

/* Tells it again of all that have files and lines. It may take long, and ask the user's debuginfod
 * servers. */
void site_names_tell_sources(SiteNames *names, Recording *recording);
