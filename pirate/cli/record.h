#pragma once

#include "pirate/record/job.h"

/* Says where the target and the pirates run, and at which sizes, unless -q. */
void announce(const Job *job);
