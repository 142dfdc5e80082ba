#include "analysis/probes/occupancy.h"

#include "base/statistics.h"

#include <math.h>

static void add_uses(struct occupancy_sums *sums, const Probes *probes, struct load_rule rule)
{
    /* Fewer rounds may have reached a later span, so each goes by its own exposure. */
    for (size_t i = 0; i < probes->n_revisits; i++) {
        const Probes__Revisit *revisit = probes->revisits[i];
        int span = (int)revisit->span;
        if (span >= SHORT_SPANS || revisit->exposure_ns == 0)
            continue;
        double scale = sums->weight * (span_end_ns(span) - span_end_ns(span - 1)) /
                       (double)revisit->exposure_ns;
        double reused = true_hit_bytes(sort_loads(revisit->of_held, rule.miss_step), rule),
               fetched =
                   true_hit_bytes(sort_loads(revisit->of_absent, rule.miss_step), rule) +
                   true_hit_bytes(sort_loads(revisit->of_absent_in_files, rule.miss_step), rule);
        sums->reused_bytes += scale * reused;
        sums->reused_squares +=
            scale * scale * sort_loads(revisit->of_held, rule.miss_step).hit_squares;
        sums->used_bytes += scale * (reused + fetched);
        sums->use_weight = sums->weight;
    }
}

static struct occupancy_sums sums_of_probes(const PerfCtrDump *frame, struct load_rule rule)
{
    const Probes *probes = frame->probes;
    struct sorted_loads first = sort_loads(probes->first, rule.miss_step);
    double weight = (double)MAX(frame->elapsed_ns, 1), scale = weight / probes->rounds;
    struct occupancy_sums sums = {
        .weight = weight,
        .held_bytes = scale * true_hit_bytes(first, rule),
        .false_bytes = scale * (first.hits.bytes - true_hit_bytes(first, rule)),
        .hit_squares = scale * scale * first.hit_squares,
        .coarsest_bytes = scale * (double)probes->coarsest_bytes,
        .references = 1,
        .shared_found = hit_share(sort_loads(probes->in_shared, rule.miss_step)),
        .private_found = fmax(hit_share(sort_loads(probes->in_private, rule.miss_step)), 0),
        .resident_bytes = scale * (first.hits.bytes + first.misses.bytes)};
    add_uses(&sums, probes, rule);
    return sums;
}

static bool counts_were_seen(const Occupancy *counts)
{
    double resident_bytes = (double)counts->resident_bytes;
    return is_nearly_all_seen(resident_bytes - (double)counts->seen_bytes, resident_bytes);
}

/* The counts of b6c121f are histograms of two steps, and its controls are references in memory. The
 * memory in which it had found hits stands for what the target uses. */
static struct occupancy_sums sums_of_counts(const Occupancy *counts)
{
    double rounds = counts->strata[0]->probes;
    struct occupancy_sums sums = {.weight = rounds,
                                  .references = 1,
                                  .shared_found = 1,
                                  .private_found = !counts->private_hidden,
                                  .use_weight = rounds};
    for (size_t i = 0; i < OCCUPANCY_STRATA; i++) {
        const Occupancy__Stratum *stratum = counts->strata[i];
        double bytes = rounds * (double)stratum->bytes,
               hit_bytes = rounds * (double)stratum->hit_bytes;
        struct load_rule rule = {1, (double)stratum->control_hits / counts->controls};
        if (!stratum->probes || !(rule.false_share < 1))
            return (struct occupancy_sums){0};
        double held_bytes =
            true_hit_bytes((struct sorted_loads){{0, hit_bytes}, {0, bytes - hit_bytes}}, rule);
        sums.held_bytes += held_bytes;
        sums.false_bytes += hit_bytes - held_bytes;
        sums.hit_squares += hit_bytes * fdim(bytes, hit_bytes) / stratum->probes;
        sums.coarsest_bytes = fmax(sums.coarsest_bytes, bytes / stratum->probes);
        sums.resident_bytes += bytes;
        sums.used_bytes += i == 0 ? bytes : 0;
        sums.reused_bytes += i == 0 ? held_bytes : 0;
    }
    return sums;
}

struct occupancy_sums occupancy_of(const PerfCtrDump *frame)
{
    struct load_rule rule = load_rule_of(frame);
    struct occupancy_sums sums = {0};
    if (frame->probes && rule.miss_step && frame->probes->rounds)
        sums = sums_of_probes(frame, rule);
    else if (frame->occupancy && counts_were_seen(frame->occupancy))
        sums = sums_of_counts(frame->occupancy);
    sums.samples = sums.weight > 0;
    sums.held_squares = sums.held_bytes * sums.held_bytes;
    sums.held_by_weight = sums.held_bytes * sums.weight;
    sums.weight_squares = sums.weight * sums.weight;
    return sums;
}

void occupancy_pool(struct occupancy_sums *sums, const struct occupancy_sums *more)
{
    add_doubles(sums, more, sizeof *sums);
}

void occupancy_add(struct occupancy_sums *sums, const PerfCtrDump *frame)
{
    if (!frame->probes && !frame->occupancy)
        return;
    struct occupancy_sums more = occupancy_of(frame);
    occupancy_pool(sums, &more);
}

struct occupancy_controls occupancy_controls_for(const PerfHeader *header)
{
    const PerfHeader__PirateSetup *pirates = header->p_setup;
    /* The header has the private caches of all the pirates, and cores are taken to be alike. */
    double core_bytes = (double)pirates->private_bytes / MAX(pirates->n_pirates, 1),
           own_bytes = core_bytes * (double)MAX(header->t_setup->n_cpus, 1);
    return (struct occupancy_controls){
        .private_bytes = own_bytes,
        .all_caches_bytes = pirates->size_in_doubt ? INFINITY : pirates->cache_size + own_bytes};
}

void occupancy_add_controls(struct occupancy_controls *controls, const PerfCtrDump *frame)
{
    const Probes *probes = frame->probes;
    if (!probes && !frame->occupancy)
        return;
    bool seen =
        probes ? is_nearly_all_seen((double)probes->unseen_bytes, (double)probes->resident_bytes)
               : counts_were_seen(frame->occupancy);
    bool blurred = probes && seen && !load_rule_of(frame).miss_step;
    controls->samples++;
    controls->unseen_samples += !blurred && (!seen || (probes && !probes->rounds));
    controls->blurred_samples += blurred;
    controls->outside_samples += probes && probes->outside;
    controls->inside_samples += probes && !probes->outside;
}

const char *probe_name(const struct occupancy_controls *controls)
{
    return controls->samples == 0                             ? "off"
           : 2 * controls->inside_samples > controls->samples ? "inside"
                                                              : "outside";
}

/* What the target holds changes from sample to sample, so the spread between samples is the measure
 * of error. A few may agree by chance, so it is never taken for less than that of counting. */
static double margin_of(const struct occupancy_sums *sums)
{
    /* Flushed lines of our own are not quite like cold ones of the target's. */
    const double REFERENCES_OFF_BY = 0.5;
    double mean = sums->held_bytes / sums->weight;
    double scatter =
        sums->held_squares - 2 * mean * sums->held_by_weight + mean * mean * sums->weight_squares;
    /* Seeing no hit in cold memory does not rule one out. */
    double unsampled = 2 * pow(sums->coarsest_bytes / sums->samples, 2);
    double variance =
        fmax(sums->samples > 1 ? scatter * sums->samples / (sums->samples - 1) : 0,
             sums->hit_squares * fmax(1 - sums->held_bytes / sums->resident_bytes, 0));
    return hypot(NORMAL_95 * sqrt(variance + unsampled), REFERENCES_OFF_BY * sums->false_bytes) /
           sums->weight;
}

struct occupancy occupancy_estimate(const struct occupancy_sums *sums,
                                    const struct occupancy_controls *controls)
{
    if (sums->weight == 0)
        return (struct occupancy){NAN, NAN, NAN, NAN, NAN, NAN};
    double resident_bytes = sums->resident_bytes / sums->weight, margin = margin_of(sums);
    double found_share = fmax(sums->shared_found, sums->private_found) / sums->references;
    struct occupancy held = {fmax(sums->held_bytes / sums->weight, 0),
                             .used_bytes = sums->used_bytes / sums->use_weight,
                             .reused_bytes = sums->reused_bytes / sums->use_weight};
    /* No more can be cached than the caches hold, so such hits were something else. */
    if (held.bytes > controls->all_caches_bytes)
        return (struct occupancy){NAN, NAN, NAN, NAN, NAN, NAN};
    held.low_bytes = fdim(held.bytes, margin);
    held.high_bytes = fmax(fmin((held.bytes + margin) / found_share, resident_bytes), held.bytes);
    held.unseen_bytes =
        fmin(fdim(resident_bytes, held.high_bytes),
             controls->private_bytes * (1 - sums->private_found / sums->references / found_share));
    held.high_bytes += held.unseen_bytes;
    return held;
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
