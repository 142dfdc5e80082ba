#include "analysis/probes/ages.h"

#include "base/statistics.h"

#include <math.h>

static struct age_sums sums_of(const Probes__Revisit *revisit, struct load_rule rule, double weight)
{
    const Times *kinds[] = {revisit->of_held, revisit->of_absent, revisit->of_absent_in_files};
    struct age_sums sums = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        struct sorted_loads loads = sort_loads(kinds[i], rule.miss_step);
        double bytes = weight * (loads.hits.bytes + loads.misses.bytes);
        sums.waiting_bytes += bytes;
        sums.touched_bytes += weight * true_hit_bytes(loads, rule);
        sums.touched_squares += weight * weight * loads.hit_squares;
        sums.coarsest_squares += bytes * bytes / fmax(loads.hits.count + loads.misses.count, 1);
    }
    sums.exposure = sums.waiting_bytes * (double)revisit->exposure_ns / revisit->rounds;
    return sums;
}

static void add_parts(struct ages *ages, const Probes__Revisit *revisit, double weight)
{
    if (!ages->parts)
        ages->parts = g_array_new(false, true, sizeof(struct touched_part));
    for (size_t i = 0; i < revisit->n_data_ids; i++) {
        uint32_t id = revisit->data_ids[i];
        if (id >= MAX_DATA_NAMES)
            continue;
        g_array_set_size(ages->parts, MAX(ages->parts->len, id + 1));
        g_array_index(ages->parts, struct touched_part, id).bytes[revisit->span] +=
            weight * (double)revisit->data_hit_bytes[i];
    }
}

void ages_add(struct ages *ages, const PerfCtrDump *frame, bool at_baseline,
              double exposure[AGE_SPANS])
{
    const Probes *probes = frame->probes;
    if (!probes || !probes->n_revisits)
        return;
    struct load_rule rule = load_rule_of(frame);
    /* A line that was just touched is in the target's private cache, so that must be seen. */
    if (!(hit_share(sort_loads(probes->in_private, rule.miss_step)) > 0.5))
        return;
    ages->baselines += at_baseline;
    struct age_group *group = &ages->groups[ages->baselines % AGE_GROUPS];
    if (at_baseline && probes->rounds) {
        struct sorted_loads first = sort_loads(probes->first, rule.miss_step);
        group->elapsed_ns += (double)frame->elapsed_ns;
        group->resident_bytes +=
            (double)frame->elapsed_ns * (first.hits.bytes + first.misses.bytes) / probes->rounds;
    }
    for (size_t i = 0; i < probes->n_revisits; i++) {
        const Probes__Revisit *revisit = probes->revisits[i];
        bool is_short = revisit->span < SHORT_SPANS;
        if (!revisit->rounds || !revisit->exposure_ns || (is_short && !at_baseline))
            continue;
        /* Rounds are fewer where they hit more, but the long ones begin at a steady rate. */
        double weight = is_short ? (double)frame->elapsed_ns / revisit->rounds : 1;
        struct age_sums sums = sums_of(revisit, rule, weight);
        add_doubles(&group->at[revisit->span], &sums, sizeof sums);
        exposure[revisit->span] += sums.exposure;
        add_parts(ages, revisit, weight);
    }
}

void ages_clear(struct ages *ages)
{
    g_clear_pointer(&ages->parts, g_array_unref);
}
