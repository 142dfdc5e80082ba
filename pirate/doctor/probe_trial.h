/* Probes two programs whose truth is known. Unknown numbers are NAN. */
#pragma once

#include "pirate/run/rig.h"

struct probe_trial {
    double known_bytes, measured_bytes; /* of a working set */
    /* Misses a second: by its own count of reads, by probes, and by hardware counters. */
    double known_misses, measured_misses, counted_misses;
    Finding *obstacle; /* to entering them, or NULL; to be freed */
};

/* On a started rig. Takes about two seconds. The error says why nothing can be probed. */
struct probe_trial try_probes(Rig *rig, GError **error);
