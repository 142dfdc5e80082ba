/* Takes jobs through all their runs. Two jobs alternate, so that drift falls on both. */
#pragma once

#include "pirate/run/job.h"

/* They are two at most, and share one rig. When one stops, so does the other. */
void drive_jobs(Job *const *jobs, size_t count);
