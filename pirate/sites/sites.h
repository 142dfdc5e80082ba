/* --allocations: draws lines from the target's sampled blocks for the sensor to probe, and sums
 * what it finds by the call stack that allocated them. */
#pragma once

#include "pirate/recording/recording.h"
#include "pirate/sites/site_sums.h"
#include "target/symbols/symbols.h"

enum { MOST_SITE_LINES = 128 };

typedef struct sites Sites;

Sites *sites_new(Symbols *symbols, Recording *recording);
void sites_free(Sites *sites);

/* These two are the sensor's. The lines, in random order, stand for all that the process has
 * allocated and not freed. Returns how many. */
size_t sites_draw(Sites *sites, pid_t pid, uint64_t now_ns,
                  struct site_line lines[MOST_SITE_LINES]);

/* As site_sums_add. */
void sites_count(Sites *sites, const struct site_line *lines, size_t count, size_t processes,
                 uint64_t exposure_ns);

/* The rest are the sampler's. Rounds count only in an open window. */
void sites_open_window(Sites *sites);
void sites_close_window(Sites *sites);

/* Tells the recording of new sites and of what is off, and returns the closed window's sums, which
 * last until the next window; NULL where it had no round. */
SiteProbes *sites_report(Sites *sites);

/* Gives the sites their files and lines. */
void sites_finish(Sites *sites);
