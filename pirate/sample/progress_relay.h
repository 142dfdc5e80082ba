/* Passes on to the recording what the target said of its work, and what went wrong in counting it.
 */
#pragma once

#include "pirate/counters/calls.h"
#include "pirate/recording/recording.h"
#include "target/progress.h"

/* It lasts from run to run, so that each name is given once. */
struct progress_relay {
    Progress *progress;
    Recording *recording;
    size_t points_named, regions_named;
};

/* Those that are new since the last call. */
void relay_names_and_marks(struct progress_relay *relay, const struct progress_counts *seen);

/* When a run is over. */
void relay_progress_troubles(const struct progress_relay *relay, bool ended_well);
void relay_call_troubles(Recording *recording, Calls *calls, const char *name, double cpu_ns);
