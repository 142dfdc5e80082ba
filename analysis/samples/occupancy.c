#include "analysis/samples/occupancy.h"

#include <math.h>

static bool has_probes(const PerfCtrDump *frame)
{
    return frame->occupancy && frame->occupancy->strata[0]->probes &&
           frame->occupancy->strata[1]->probes;
}

static bool was_seen(const PerfCtrDump *frame)
{
    /* The kernel counts resident pages in batches, and a growing process outruns its survey. */
    const double NEARLY_ALL = 0.9, SLACK_BYTES = 512 << 10;
    return has_probes(frame) &&
           (double)frame->occupancy->seen_bytes >=
               NEARLY_ALL * (double)frame->occupancy->resident_bytes - SLACK_BYTES;
}

static double kept_probes(const Occupancy *occupancy)
{
    return (double)occupancy->controls + occupancy->strata[0]->probes +
           occupancy->strata[1]->probes;
}

static size_t selections_by_noise(const Occupancy *occupancy)
{
    const double MOST_NOISY_PER_KEPT = 1.5;
    return occupancy->noisy_probes <= MOST_NOISY_PER_KEPT * kept_probes(occupancy) ? SELECTIONS
                                                                                   : CALM_SAMPLES;
}

size_t selections_of(const PerfCtrDump *frame)
{
    return was_seen(frame) ? selections_by_noise(frame->occupancy) : 0;
}

static void add_controls(struct control_sums *sums, const Occupancy *occupancy)
{
    sums->controls += occupancy->controls;
    for (size_t i = 0; i < OCCUPANCY_STRATA; i++)
        sums->false_hits[i] += MIN(occupancy->strata[i]->control_hits, occupancy->controls);
}

static void add_probes(struct probe_sums *sums, const PerfCtrDump *frame)
{
    double probes = 0, hit_bytes = 0;
    for (size_t i = 0; i < OCCUPANCY_STRATA; i++) {
        const Occupancy__Stratum *stratum = frame->occupancy->strata[i];
        sums->strata[i].probes += stratum->probes;
        sums->strata[i].hits += MIN(stratum->hits, stratum->probes);
        sums->strata[i].bytes += (double)stratum->probes * (double)stratum->bytes;
        sums->strata[i].hit_bytes += (double)stratum->probes * (double)stratum->hit_bytes;
        probes += stratum->probes;
        hit_bytes += (double)stratum->hit_bytes;
    }
    add_controls(&sums->controls, frame->occupancy);
    sums->private_hidden += frame->occupancy->private_hidden;
    sums->samples++;
    sums->xx += pow(probes * hit_bytes, 2);
    sums->xn += probes * hit_bytes * probes;
    sums->nn += probes * probes;
}

void occupancy_add(struct occupancy_sums *sums, const PerfCtrDump *frame)
{
    for (size_t each = selections_of(frame); each-- > 0;)
        add_probes(&sums->of[each], frame);
}

void occupancy_add_controls(struct occupancy_controls *controls, const PerfCtrDump *frame)
{
    const Occupancy *occupancy = frame->occupancy;
    if (!occupancy)
        return;
    controls->samples += has_probes(frame);
    controls->unseen_samples += has_probes(frame) && !was_seen(frame);
    controls->noisy_probes += occupancy->noisy_probes;
    controls->probes += kept_probes(occupancy);
    for (size_t each = selections_by_noise(occupancy); each-- > 0;)
        add_controls(&controls->of[each], occupancy);
}

static void pool_probes(struct probe_sums *sums, const struct probe_sums *more)
{
    for (size_t i = 0; i < OCCUPANCY_STRATA; i++) {
        sums->strata[i].probes += more->strata[i].probes;
        sums->strata[i].hits += more->strata[i].hits;
        sums->strata[i].bytes += more->strata[i].bytes;
        sums->strata[i].hit_bytes += more->strata[i].hit_bytes;
        sums->controls.false_hits[i] += more->controls.false_hits[i];
    }
    sums->controls.controls += more->controls.controls;
    sums->private_hidden += more->private_hidden;
    sums->samples += more->samples;
    sums->xx += more->xx;
    sums->xn += more->xn;
    sums->nn += more->nn;
}

void occupancy_pool(struct occupancy_sums *sums, const struct occupancy_sums *more)
{
    for (enum selection each = 0; each < SELECTIONS; each++)
        pool_probes(&sums->of[each], &more->of[each]);
}

/* Of a share. One hit and one miss are added, since seeing none does not rule them out. */
static double variance_of_share(double hits, double probes)
{
    double share = (hits + 1) / (probes + 2);
    return share * (1 - share) / probes;
}

/* What the target holds also changes from sample to sample, which counting alone does not show. */
static double variance_between_samples(const struct probe_sums *sums, double hit_bytes)
{
    double probes = sums->strata[0].probes + sums->strata[1].probes;
    double scatter = sums->xx - 2 * hit_bytes * sums->xn + hit_bytes * hit_bytes * sums->nn;
    return sums->samples < 2 ? 0
                             : scatter / (probes * probes) * sums->samples / (sums->samples - 1);
}

/* Where a line in another core's private cache is as slow as one from memory, only the hot
 * stratum's limit is raised to see it, which shows in that one's false hits. Where it could not be
 * raised, the hot memory's misses may be in that cache too. */
static double unseen_bytes(const struct probe_sums *sums, const struct control_sums *controls,
                           double private_bytes, struct occupancy found)
{
    const double RAISED = 0.05;
    bool raised = controls->false_hits[0] - controls->false_hits[1] > RAISED * controls->controls;
    double unexplained_bytes = fmax(private_bytes - found.reused_bytes, 0);
    if (2 * sums->private_hidden > sums->samples)
        return CLAMP(found.hot_bytes - found.reused_bytes, unexplained_bytes, private_bytes);
    return raised ? unexplained_bytes : 0;
}

/* All of a recording's controls give the surer rate of false hits, unless it was another just then.
 */
static const struct control_sums *telling_controls(const struct control_sums *own,
                                                   const struct control_sums *all)
{
    const double BY_CHANCE = 3; /* standard errors */
    for (size_t i = 0; i < OCCUPANCY_STRATA; i++)
        if (fabs(own->false_hits[i] / own->controls - all->false_hits[i] / all->controls) >
            BY_CHANCE * sqrt(variance_of_share(own->false_hits[i], own->controls)))
            return own;
    return all;
}

struct stratum_estimate {
    double bytes, raw_bytes, false_bytes;
    double counting, controlling; /* variances */
};

static struct stratum_estimate estimate_stratum(const struct probe_sums *sums,
                                                const struct control_sums *controls, size_t i)
{
    const double MOST_FALSE_SHARE = 0.5;
    double probes = sums->strata[i].probes, bytes = sums->strata[i].bytes / probes,
           raw_bytes = sums->strata[i].hit_bytes / probes;
    double false_share = controls->false_hits[i] / controls->controls;
    double missed_bytes = (bytes - raw_bytes) / (1 - false_share);
    return (struct stratum_estimate){
        bytes, raw_bytes, false_share < MOST_FALSE_SHARE ? false_share * missed_bytes : NAN,
        pow(bytes / (1 - false_share), 2) * variance_of_share(sums->strata[i].hits, probes),
        pow(missed_bytes, 2) * variance_of_share(controls->false_hits[i], controls->controls)};
}

static double margin_of(double variance, double false_bytes)
{
    /* Flushed lines of our own are not quite like cold ones of the target's. */
    const double CONTROLS_OFF_BY = 0.5, NORMAL_95 = 1.96;
    return hypot(NORMAL_95 * sqrt(variance), CONTROLS_OFF_BY * false_bytes);
}

static struct occupancy estimate_from(const struct probe_sums *sums,
                                      const struct control_sums *all_controls, double private_bytes)
{
    /* A cached line is now and then read slowly, the more often as noise also gives false hits. */
    const double FALSE_MISSES = 0.05, NOISE_PER_FALSE_HIT = 8;
    const struct control_sums *controls = telling_controls(&sums->controls, all_controls);
    struct stratum_estimate hot = estimate_stratum(sums, controls, 0),
                            cold = estimate_stratum(sums, controls, 1);
    double raw_bytes = hot.raw_bytes + cold.raw_bytes,
           false_bytes = hot.false_bytes + cold.false_bytes;
    if (isnan(false_bytes))
        return (struct occupancy){NAN, NAN, NAN, NAN, NAN, NAN};
    double hot_variance =
        fmax(hot.counting, variance_between_samples(sums, raw_bytes) - cold.counting) +
        hot.controlling;
    double margin = margin_of(hot_variance + cold.counting + cold.controlling, false_bytes);
    double missed_share =
        FALSE_MISSES + NOISE_PER_FALSE_HIT * controls->false_hits[1] / controls->controls;
    double resident_bytes = hot.bytes + cold.bytes;
    /* However uncertain the cold memory's part, it takes nothing away from the hot memory's. */
    struct occupancy found = {.hot_bytes = hot.bytes,
                              .reused_bytes = CLAMP(hot.raw_bytes - hot.false_bytes, 0, hot.bytes)};
    found.bytes = found.reused_bytes + fmax(cold.raw_bytes - cold.false_bytes, 0);
    found.false_bytes = raw_bytes - found.bytes;
    found.low_bytes = fmax(fmax(fmin(raw_bytes - false_bytes, found.bytes) - margin, 0),
                           found.reused_bytes - margin_of(hot_variance, hot.false_bytes));
    found.high_bytes = fmin(found.bytes + hypot(margin, missed_share * found.bytes),
                            fmax(resident_bytes, found.bytes));
    found.unseen_bytes = fmin(fmax(resident_bytes - found.high_bytes, 0),
                              unseen_bytes(sums, all_controls, private_bytes, found));
    found.high_bytes += found.unseen_bytes;
    return found;
}

struct occupancy occupancy_estimate(const struct occupancy_sums *sums,
                                    const struct occupancy_controls *controls)
{
    const double FEWEST_CALM_SAMPLES = 5;
    struct occupancy all =
        estimate_from(&sums->of[ALL_SAMPLES], &controls->of[ALL_SAMPLES], controls->private_bytes);
    struct occupancy calm = estimate_from(&sums->of[CALM_SAMPLES], &controls->of[CALM_SAMPLES],
                                          controls->private_bytes);
    calm.from = CALM_SAMPLES;
    return sums->of[CALM_SAMPLES].samples >= FEWEST_CALM_SAMPLES &&
                   (isnan(all.bytes) || calm.high_bytes - calm.bytes < all.high_bytes - all.bytes)
               ? calm
               : all;
}

bool occupancy_is_useful(struct occupancy occupancy, double cache_bytes)
{
    const double WIDEST_SHARE = 0.25;
    return occupancy.high_bytes - occupancy.unseen_bytes - occupancy.bytes <=
           fmax(WIDEST_SHARE * occupancy.bytes, NEGLIGIBLE_SHARE * cache_bytes);
}

bool occupancy_is_vague(struct occupancy occupancy)
{
    return !(occupancy.low_bytes > 0 &&
             occupancy.high_bytes - occupancy.unseen_bytes < 2 * occupancy.bytes);
}

bool occupancy_is_surely_less(struct occupancy a, struct occupancy b)
{
    return b.bytes - a.bytes > hypot(a.high_bytes - a.bytes, b.bytes - b.low_bytes);
}
