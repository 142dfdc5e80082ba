/* Turns the profiler's addresses into counts by function, with names in the recording. */
#pragma once

#include "pirate/counters/profiler.h"
#include "pirate/recording/recording.h"
#include "target/symbols/symbols.h"

typedef struct function_samples FunctionSamples;

FunctionSamples *function_samples_new(Symbols *symbols, Recording *recording);
void function_samples_free(FunctionSamples *samples);

/* Drops what was counted and sampled so far. */
void function_samples_skip(FunctionSamples *samples, Profiler *profiler);

/* Adds what was sampled since. It may put frames, so it comes before the sample's own. */
void function_samples_collect(FunctionSamples *samples, Profiler *profiler);

/* Lends those counts to the frame. */
void function_samples_attach(const FunctionSamples *samples, PerfCtrDump *frame);

/* When nothing is measured any more: names what only the user's debuginfod servers can. */
void function_samples_finish(FunctionSamples *samples);
