/* Measures how much of the target's memory is in the caches. It works on a pirate's CPU, in short
 * steps between that pirate's own, and the sampler collects what it found. */
#pragma once

#include "pirate/recording/recording.h"
#include "target/memory/pieces.h"
#include "target/process/tree.h"

typedef struct scout Scout;

/* `miss_ticks` is what a load from memory takes, more than one from the cache; NAN where loads are
 * not timed. The error says why occupancy cannot be measured here. */
Scout *scout_new(double miss_ticks, double private_bytes, GError **error);
void scout_free(Scout *scout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scout, scout_free)

/* For the pirate: one probe, or one step of a survey. */
void scout_step(void *context);

/* The rest is for the sampler. */

/* Says which processes to look at, and what they call their data (struct named_range). */
void scout_brief(Scout *scout, const Tree *tree, const GArray *named_ranges);

void scout_open_window(Scout *scout);
void scout_close_window(Scout *scout);

/* What the closed window found; it lasts until the next call. */
Occupancy *scout_findings(Scout *scout);

/* Passes on new names, and the cause if a process could not be read. It may put frames. */
void scout_report(Scout *scout, Recording *recording);
