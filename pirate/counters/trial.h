/* Tries a group on known work, since one that opens may still never run, or read zero. */
#pragma once

#include "pirate/counters/counters.h"

/* NULL when the sample's counts of that work are believable; else why not, to be freed. */
char *judge_trial(const struct event_set *set, uint64_t members, const PerfCtrSample *sample);

/* The same for these events as one group, counting the calling thread on its present CPU. */
char *try_group(const struct event_set *set, uint64_t members);
