/* What this machine can measure, found by trying it. Unknown numbers are NAN. */
#pragma once

#include "pirate/run/rig.h"

struct machine_trial {
    double hit_ns, miss_ns;
    double capacity_bytes;
    double shared_share;   /* of checks that found the CPUs under one cache, left alone */
    double reunited_share; /* the same, with the retry */
    double noise;          /* half the range of the middle 80% of times of one computation */
    double pirate_lost_share;
};

/* On a started rig. Takes about two seconds. */
struct machine_trial try_machine(Rig *rig);
