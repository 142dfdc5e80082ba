#include "analysis/curve/data_ranking.h"

#include <math.h>

/* What each part held over those points, by id; all NAN where they have no probes. */
static double *held_by_part(const Tally *tally, const struct point *const *points, size_t count)
{
    const GArray *parts = tally->data_parts;
    double *bytes = g_new0(double, parts->len + 1), uncached_bytes = 1;
    struct occupancy_sums sums = {0};
    for (size_t i = 0; i < count; i++)
        occupancy_pool(&sums, &points[i]->totals->occupancy);
    for (size_t id = 0; id < parts->len; id++) {
        for (size_t i = 0; i < count; i++)
            bytes[id] += data_hit_bytes(&points[i]->totals->data, id) / sums.weight;
        uncached_bytes +=
            fdim(g_array_index(parts, struct data_part, id).resident_bytes, bytes[id]);
    }
    /* False hits fall evenly on what is not cached. */
    double false_share = sums.false_bytes / sums.weight / uncached_bytes;
    for (size_t id = 0; id < parts->len; id++) {
        double resident_bytes = g_array_index(parts, struct data_part, id).resident_bytes;
        double held = bytes[id] - false_share * fdim(resident_bytes, bytes[id]);
        bytes[id] = isnan(held) ? NAN : CLAMP(held, 0, resident_bytes);
    }
    return bytes;
}

static void add_to_mapping(GArray *ranks, GHashTable *places, struct data_rank part)
{
    const char *name = part.mapping ? part.mapping : part.name;
    size_t place = GPOINTER_TO_SIZE(g_hash_table_lookup(places, name));
    if (!place) {
        g_array_append_val(ranks, ((struct data_rank){name, NULL, NAME__KIND__MAPPING}));
        g_hash_table_insert(places, (char *)name, GSIZE_TO_POINTER(place = ranks->len));
    }
    struct data_rank *mapping = &g_array_index(ranks, struct data_rank, place - 1);
    mapping->resident_bytes += part.resident_bytes;
    mapping->cached_bytes += part.cached_bytes;
    mapping->squeezed_bytes += part.squeezed_bytes;
}

/* The sort is stable, so a mapping stays ahead of a part that fills it. */
static int by_cached(const void *left, const void *right)
{
    const struct data_rank *a = left, *b = right;
    return (a->cached_bytes < b->cached_bytes) - (a->cached_bytes > b->cached_bytes);
}

DataRanking *rank_data(const Curve *curve)
{
    DataRanking *ranking = g_new0(DataRanking, 1);
    ranking->ranks = g_array_new(false, false, sizeof(struct data_rank));
    const struct point *baseline = curve_point_at(curve, 0), *pressed[MAX_SIZES];
    if (!baseline || isnan(baseline->target.bytes))
        return ranking;
    size_t count = curve_upper_points(curve, pressed);
    ranking->most_bytes = count ? point_taken_bytes(pressed[0]) : NAN;
    ranking->least_bytes = count ? point_taken_bytes(pressed[count - 1]) : NAN;
    g_autofree double *cached = held_by_part(curve->tally, &baseline, 1),
                      *squeezed = held_by_part(curve->tally, pressed, count);
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t id = 0; id < curve->tally->data_parts->len; id++) {
        const struct data_part *part =
            &g_array_index(curve->tally->data_parts, struct data_part, id);
        struct data_rank rank = {part->name,           part->mapping, part->kind,
                                 part->resident_bytes, cached[id],    squeezed[id]};
        if (part->name)
            add_to_mapping(ranking->ranks, places, rank);
        if (part->mapping)
            g_array_append_val(ranking->ranks, rank);
    }
    g_array_sort(ranking->ranks, by_cached);
    return ranking;
}

void data_ranking_free(DataRanking *ranking)
{
    if (ranking)
        g_array_unref(ranking->ranks);
    g_free(ranking);
}
