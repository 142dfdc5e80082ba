/* One execution of a job's command, or one stay with an attached process. */
#pragma once

#include "pirate/run/job.h"
#include "pirate/run/repeats.h"

/* Stops the job when the run fails, is interrupted or cannot be made. */
struct behaviour run_once(Job *job, struct run_order order);
