/* Probes the lines that --allocations draws from the sampled blocks: once to see which are held,
 * and again soon after to see which were fetched. */
#pragma once

#include "pirate/sensor/rounds.h"
#include "pirate/sites/sites.h"

typedef struct site_rounds SiteRounds;

SiteRounds *site_rounds_new(Sites *sites);
void site_rounds_free(SiteRounds *rounds);

/* Takes a share in a complete survey's spans. Only their pages are
 * probed, so that none is made and a shared one counts once. */
void site_rounds_surveyed(SiteRounds *rounds, GArray *spans);

/* UINT64_MAX where no round waits for its second probe. */
uint64_t site_rounds_revisit_due_ns(const SiteRounds *rounds);
bool site_rounds_new_is_due(const SiteRounds *rounds, uint64_t now_ns);

/* Takes whichever step is next. A round counts only if both are in one window. */
void site_rounds_step(SiteRounds *rounds, const struct round_setting *setting, uint64_t window);
