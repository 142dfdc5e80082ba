#pragma once

#include "pirate/run/job.h"

/* Says where the target and the pirates run, and at which sizes, unless -q. */
void announce(const Job *job);
