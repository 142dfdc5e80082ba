#include "analysis/data/sums.h"

/* One sample's share of one list. Its figures are sums over rounds. */
struct listing {
    size_t count;
    const uint32_t *ids;
    const uint64_t *columns[DATA_SUMS];
    double rounds;
    double revisited_rounds, exposure_ns; /* 0 where no line was probed again */
};

void data_sums_free(DataSums *sums)
{
    for (enum data_list list = 0; sums && list < DATA_LISTS; list++)
        g_hash_table_unref(sums->rows[list]);
    g_free(sums);
}

const struct data_row *data_row(const DataSums *sums, enum data_list list, size_t id)
{
    return sums ? g_hash_table_lookup(sums->rows[list], GSIZE_TO_POINTER(id)) : NULL;
}

static struct listing parts_of(const PerfCtrDump *frame)
{
    const Probes *probes = frame->probes;
    const Occupancy *counts = frame->occupancy;
    if (!probes || !probes->rounds)
        return counts ? (struct listing){counts->n_data_ids,
                                         counts->data_ids,
                                         {counts->data_hit_bytes},
                                         1}
                      : (struct listing){0};
    struct listing parts = {probes->n_data_ids,
                            probes->data_ids,
                            {probes->data_held_bytes, probes->data_fetched_bytes},
                            probes->rounds};
    if (probes->n_revisits && probes->revisits[0]->span == 0) {
        parts.revisited_rounds = probes->revisits[0]->rounds;
        parts.exposure_ns = (double)probes->revisits[0]->exposure_ns;
    }
    return parts;
}

static struct listing sites_of(const SiteProbes *probes, const SiteProbes__Rows *rows)
{
    if (!rows)
        return (struct listing){0};
    return (struct listing){rows->n_ids,
                            rows->ids,
                            {rows->held_bytes, rows->fetched_bytes, rows->live_bytes,
                             rows->resident_bytes, rows->unsampled_bytes},
                            probes->rounds,
                            probes->rounds,
                            (double)probes->exposure_ns};
}

static void add_listing(GHashTable *rows, const struct listing *listing, size_t group,
                        double weight, double misses_per_byte)
{
    for (size_t i = 0; i < listing->count; i++) {
        void *id = GSIZE_TO_POINTER(listing->ids[i]);
        if (listing->ids[i] >= MAX_DATA_NAMES)
            continue;
        struct data_row *row = g_hash_table_lookup(rows, id);
        if (!row)
            g_hash_table_insert(rows, id, row = g_new0(struct data_row, 1));
        for (enum data_sum sum = 0; sum < DATA_SUMS && listing->columns[sum]; sum++) {
            double scale = sum == SUM_MISSES ? misses_per_byte
                           : sum == SUM_UNSAMPLED
                               ? (double)listing->columns[SUM_LIVE][i] / listing->rounds
                               : 1 / listing->rounds;
            row->sums[sum][group] += weight * scale * (double)listing->columns[sum][i];
        }
    }
}

void data_sums_add(DataSums **sums, const PerfCtrDump *frame, double weight, double false_share)
{
    if (!*sums) {
        *sums = g_new0(DataSums, 1);
        for (enum data_list list = 0; list < DATA_LISTS; list++)
            (*sums)->rows[list] = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    }
    const SiteProbes *sites = frame->site_probes;
    const struct listing listings[DATA_LISTS] = {parts_of(frame),
                                                 sites_of(sites, sites ? sites->by_site : NULL),
                                                 sites_of(sites, sites ? sites->by_data : NULL)};
    /* Whole runs have their round for a sweep, and visits begin their sweeps anew in each run. */
    size_t run = frame->kind == PERF_CTR_DUMP__KIND__WHOLE_RUN ? 0 : frame->run;
    size_t group = (run + frame->sweep) % DATA_GROUPS;
    for (enum data_list list = 0; list < DATA_LISTS; list++) {
        const struct listing *listing = &listings[list];
        struct data_weights *weights = &(*sums)->weights[list][group];
        if (listing->rounds == 0)
            continue;
        double misses_per_byte =
            listing->exposure_ns > 0 ? 1e9 / listing->exposure_ns / PROBED_LINE_BYTES : 0;
        weights->all += weight;
        weights->false_share += weight * false_share;
        weights->of_misses += listing->exposure_ns > 0 ? weight : 0;
        weights->false_misses += weight * false_share * listing->revisited_rounds * misses_per_byte;
        add_listing((*sums)->rows[list], listing, group, weight, misses_per_byte);
    }
}
