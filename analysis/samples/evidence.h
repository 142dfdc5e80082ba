/* Judges one sample by the evidence that it carries. */
#pragma once

#include "analysis/findings/finding.h"
#include "analysis/samples/counters.h"

/* A target that uses less CPU time than this has ended before anything could be measured. */
#define INSTANT_CPU_NS 20e6

/* And one that uses less of its time than this is idle. */
#define IDLE_SHARE 0.1

/* Of a sample's checks, of which each pirate gets its own. Now and then one fails by chance. */
#define MOST_FAILED_CHECKS 0.1
/* A pirate that misses a tenth of the time takes memory bandwidth too. */
#define LEAST_HELD_SHARE 0.9

/* A phase of this share of the job, that takes so many times as long with less cache, costs 5%. */
#define PHASE_THAT_MATTERS 0.025
#define PHASE_SLOWDOWN 3

/* Why a measurement frame is rejected, or FINDING_NONE. */
enum finding_kind sample_fault(const PerfHeader *header, const struct counter_roles *roles,
                               const PerfCtrDump *frame);

/* The share of a whole run in which the pressure could not reach the target. */
double spared_share(const PerfCtrDump *frame);

/* Bytes of shared cache that the pirates held in this sample; NAN when they could not tell. */
double sample_held_bytes(const PerfHeader *header, const PerfCtrDump *frame);

/* The same from cached bytes, which include the pirates' private caches. */
double held_of_cached(const PerfHeader *header, double cached_bytes, double requested_bytes);

static inline bool sample_multiplexed(const PerfCtrSample *sample)
{
    return sample->running_ns > 0 && sample->running_ns < sample->enabled_ns / 100 * 99;
}
