/* Reads everything at both ends of a window, and makes a frame of the difference. */
#pragma once

#include "pirate/counters/calls.h"
#include "pirate/run/job.h"
#include "target/process/target.h"

typedef struct sampler Sampler;

/* Opens the counters on a target that is attached, or launched and not yet released. */
Sampler *sampler_open(Job *job, Target *target, GError **error);
void sampler_close(Sampler *sampler);

/* Between windows: looks for the function whose calls are the work. */
void sampler_follow(Sampler *sampler);

/* Between sweeps: gives the next counter groups their turn. */
void sampler_rotate(Sampler *sampler);

void sampler_begin(Sampler *sampler);
void sampler_end(Sampler *sampler);

/* Adds to the evidence of the window: one made just before it gives its place, not its hold. */
void sampler_add_inspection(Sampler *sampler, const struct inspection *inspection);

/* The frame of the window that has ended, for the caller to complete and put. */
PerfCtrDump *sampler_frame(Sampler *sampler, PerfCtrDump__Kind kind, uint32_t requested_bytes);

/* When the run is over: passes on the last marks, and whatever went wrong with the work. */
void sampler_finish(Sampler *sampler);
