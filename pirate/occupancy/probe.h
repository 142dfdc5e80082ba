/* Tells whether a line of another process is in some cache, by the time that reading it takes. */
#pragma once

#include "pirate/occupancy/lines.h"
#include "target/memory/peephole.h"

/* The limits on the time of a hit. The strict one gives few false hits, which matters where true
 * ones are rare. But on some CPUs a line in another core's private cache takes nearly as long as
 * one from memory; once such lines are seen, the fitted limit lets them in, with more false hits.
 * The middle one is for finding where hits are common. */
enum limit { LIMIT_FITTED, LIMIT_STRICT, LIMIT_MIDDLE, LIMITS };

struct probe {
    enum { PROBE_KEPT, PROBE_NOISY, PROBE_ABSENT, PROBE_GONE } outcome;
    bool hit[LIMITS]; /* of a noisy one: it makes up for a hit that noise turned into a miss */
    enum reach { REACH_MEMORY, REACH_FAR, REACH_NEAR, REACHES } reach; /* by the two outer limits */
};

struct prober {
    double miss_ticks;                  /* what a line from memory adds to a read, lately */
    double lenient_limit;               /* as a share of that */
    double middle_lowered;              /* by so much of it, where misses vary widely */
    double private_bytes;               /* of all the target's CPUs */
    double kept_share, best_kept_share; /* of the latest probes */
    enum read_length length;
    uint64_t hot_probes;
    bool far_is_memory;
    double hot_bytes[REACHES], control_shares[REACHES]; /* of the latest such probes */
    struct peephole self;
    char *flushed; /* pages of our own, for probes that are known to miss */
    uint64_t controls;
};

/* `miss_ticks` is a first guess. False sets errno. */
bool prober_open(struct prober *prober, double miss_ticks, double private_bytes);
void prober_close(struct prober *prober);

/* From what lines of memory added to so many reads of each length. It sorts them. */
enum read_length better_length(double *short_ticks, double *long_ticks, size_t count);

struct probe probe_page(struct prober *prober, const struct peephole *peephole,
                        uint64_t page_address, uint64_t turn);

/* The same of a line that was flushed, so that any hit is false. */
struct probe probe_control(struct prober *prober);

/* While far more probes are dropped than were at best, those that are kept are too often wrong to
 * learn from. */
bool prober_is_calm(const struct prober *prober);

/* Tells it of a probe of the hot_bytes of memory in which hits are common. */
void prober_note_hot(struct prober *prober, struct probe probe, double hot_bytes);

/* Judges the times of a probe's reads: four of another line, and three of the one in question. */
enum { PROBE_READS = 7 };
struct probe judge_reads(struct prober *prober, const double ticks[PROBE_READS], bool flushed);
