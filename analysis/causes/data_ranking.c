#include "analysis/causes/data_ranking.h"

#include <math.h>

struct ranker {
    const Tally *tally;
    struct data_points points;
    unsigned groups;
    struct jackknife added_misses; /* of all the memory; NAN unless there surely are some */
};

/* Rows of one name, while they are summed. */
struct merged {
    struct data_rank rank;
    struct data_figures figures;
    double most_held_bytes;
};

static struct bounded bound(const struct ranker *ranker, const struct jackknife *figure,
                            double most)
{
    double value = figure->values[WITH_ALL_GROUPS],
           margin = jackknife_margin(figure, ranker->groups);
    /* Unlike fmin and fmax, this keeps NAN. */
    value = CLAMP(value, 0, most);
    return (struct bounded){value, CLAMP(value - margin, 0, most), CLAMP(value + margin, 0, most)};
}

static void append(const struct ranker *ranker, GArray *ranks, struct data_rank rank,
                   const struct data_figures *figures)
{
    for (enum data_figure figure = 0; figure < DATA_FIGURES; figure++)
        rank.of[figure] = bound(ranker, &figures->of[figure], INFINITY);
    for (enum data_figure figure = 0; figure <= DATA_LOST; figure++)
        rank.of[figure] = bound(ranker, &figures->of[figure],
                                fmax(rank.of[DATA_RESIDENT].high, rank.of[DATA_RESIDENT].value));
    if (isnan(ranker->points.baseline->misses_per_s.high))
        rank.of[DATA_MISSES].high = rank.of[DATA_SQUEEZED_MISSES].high = NAN;
    struct jackknife share =
        jackknife_share(&figures->of[DATA_ADDED_MISSES], &ranker->added_misses);
    rank.share = bound(ranker, &share, 1);
    /* Only small blocks are left to chance. */
    rank.has_small_blocks = rank.site && figures->of[DATA_LIVE].other_variance >
                                             PROBED_LINE_BYTES * rank.of[DATA_LIVE].value;
    g_array_append_val(ranks, rank);
}

struct merger {
    GHashTable *by_name;
    GPtrArray *in_order;
};

static struct merger merger_new(void)
{
    return (struct merger){g_hash_table_new(g_str_hash, g_str_equal),
                           g_ptr_array_new_with_free_func(g_free)};
}

static void merge(struct merger merger, struct data_rank rank, const struct data_figures *figures)
{
    struct merged *merged = g_hash_table_lookup(merger.by_name, rank.name);
    if (!merged) {
        merged = g_new(struct merged, 1);
        *merged = (struct merged){rank};
        g_hash_table_insert(merger.by_name, (char *)rank.name, merged);
        g_ptr_array_add(merger.in_order, merged);
    }
    data_figures_add(&merged->figures, 1, figures);
    double held_bytes = figures->of[DATA_HELD].values[WITH_ALL_GROUPS];
    if (held_bytes > merged->most_held_bytes) {
        merged->most_held_bytes = held_bytes;
        merged->rank.site = rank.site;
    }
}

static void merger_finish(const struct ranker *ranker, struct merger merger, GArray *ranks)
{
    for (size_t i = 0; i < merger.in_order->len; i++) {
        const struct merged *merged = merger.in_order->pdata[i];
        append(ranker, ranks, merged->rank, &merged->figures);
    }
    g_hash_table_unref(merger.by_name);
    g_ptr_array_unref(merger.in_order);
}

static const struct data_part *part_at(const struct ranker *ranker, size_t id)
{
    return &g_array_index(ranker->tally->data_parts, struct data_part, id);
}

static struct data_figures figures_of_part(const struct ranker *ranker, size_t id)
{
    return data_figures_of(&ranker->points, LIST_OF_PARTS, id, part_at(ranker, id)->resident_bytes);
}

static struct jackknife added_in_list(const struct ranker *ranker, enum data_list list,
                                      size_t count)
{
    struct jackknife sum = {0};
    for (size_t id = 0; id < count; id++) {
        struct data_figures figures = list == LIST_OF_PARTS
                                          ? figures_of_part(ranker, id)
                                          : data_figures_of(&ranker->points, list, id, NAN);
        jackknife_add(&sum, 1, &figures.of[DATA_ADDED_MISSES]);
    }
    return sum;
}

/* The sites have probes of their own, so by chance they can come to more than all the memory. */
static struct jackknife all_added_misses(const struct ranker *ranker)
{
    struct jackknife parts = added_in_list(ranker, LIST_OF_PARTS, ranker->tally->data_parts->len),
                     sites = added_in_list(ranker, LIST_OF_SITES, ranker->tally->sites->len);
    struct jackknife all =
        sites.values[WITH_ALL_GROUPS] > parts.values[WITH_ALL_GROUPS] ? sites : parts;
    return bound(ranker, &all, INFINITY).low > 0 ? all : jackknife_constant(NAN);
}

/* Or a mapping could have less than one of its parts. */
static void raise_to_zero(struct data_figures *figures)
{
    struct jackknife one = jackknife_constant(1);
    for (enum data_figure figure = 0; figure < DATA_ADDED_MISSES; figure++)
        if (figures->of[figure].values[WITH_ALL_GROUPS] < 0)
            jackknife_add(&figures->of[figure], -figures->of[figure].values[WITH_ALL_GROUPS], &one);
}

static void rank_parts(const struct ranker *ranker, DataRanking *ranking)
{
    struct merger mappings = merger_new();
    g_autoptr(GArray) within = g_array_new(false, false, sizeof(struct data_rank));
    for (size_t id = 0; id < ranker->tally->data_parts->len; id++) {
        const struct data_part *part = part_at(ranker, id);
        if (!part->name)
            continue;
        struct data_rank rank = {part->name, part->mapping,
                                 !part->mapping                    ? DATA_MAPPING
                                 : part->kind == NAME__KIND__RANGE ? DATA_RANGE
                                                                   : DATA_VARIABLE};
        struct data_figures figures = figures_of_part(ranker, id);
        raise_to_zero(&figures);
        merge(mappings, (struct data_rank){part->mapping ? part->mapping : part->name}, &figures);
        if (part->mapping)
            append(ranker, within, rank, &figures);
        if (ranking->has_sites) {
            struct data_figures allocated =
                data_figures_of(&ranker->points, LIST_OF_ALLOCATED_PARTS, id, NAN);
            data_figures_add(&figures, -1, &allocated);
            rank.has_sites = allocated.of[DATA_LIVE].values[WITH_ALL_GROUPS] > 0;
        }
        append(ranker, ranking->pieces, rank, &figures);
    }
    merger_finish(ranker, mappings, ranking->ranks);
    g_array_append_vals(ranking->ranks, within->data, within->len);
}

static void rank_sites(const struct ranker *ranker, DataRanking *ranking)
{
    struct merger names = merger_new();
    for (size_t id = 0; id < ranker->tally->sites->len; id++) {
        const struct site *site = &g_array_index(ranker->tally->sites, struct site, id);
        struct data_rank rank = {site->name, NULL, DATA_ALLOCATION, site};
        struct data_figures figures = data_figures_of(&ranker->points, LIST_OF_SITES, id, NAN);
        if (!site->name || !(figures.of[DATA_LIVE].values[WITH_ALL_GROUPS] > 0))
            continue;
        merge(names, rank, &figures);
        append(ranker, ranking->stacks, rank, &figures);
    }
    size_t parts = ranking->pieces->len;
    merger_finish(ranker, names, ranking->pieces);
    if (ranking->pieces->len > parts)
        g_array_append_vals(ranking->ranks, data_rank_at(ranking->pieces, parts),
                            ranking->pieces->len - parts);
}

/* The sort is stable, so a mapping stays ahead of a part that fills it. */
static int by_ranked_bytes(const void *left, const void *right)
{
    double a = ((const struct data_rank *)left)->ranked_bytes,
           b = ((const struct data_rank *)right)->ranked_bytes;
    return (a < b) - (a > b);
}

/* What may be only prefetched comes after the site whose reads would have fetched it. */
static void sort_ranks(const DataRanking *ranking, GArray *ranks)
{
    for (size_t i = 0; i < ranks->len; i++) {
        struct data_rank *rank = &g_array_index(ranks, struct data_rank, i);
        const struct data_rank *fuller = fuller_neighbour(ranking, rank);
        rank->ranked_bytes =
            fmin(rank->of[DATA_HELD].value, fuller ? fuller->of[DATA_HELD].value - 1 : NAN);
    }
    g_array_sort(ranks, by_ranked_bytes);
}

DataRanking *rank_data(const Curve *curve)
{
    DataRanking *ranking = g_new0(DataRanking, 1);
    GArray **lists[] = {&ranking->ranks, &ranking->pieces, &ranking->stacks};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        *lists[i] = g_array_new(false, false, sizeof(struct data_rank));
    struct ranker ranker = {curve->tally, {curve_point_at(curve, 0)}};
    struct data_points *points = &ranker.points;
    if (!points->baseline || isnan(points->baseline->target.bytes))
        return ranking;
    size_t count = points->squeezed_count = curve_upper_points(curve, points->squeezed);
    ranking->most_bytes = count ? point_taken_bytes(points->squeezed[0]) : NAN;
    ranking->least_bytes = count ? point_taken_bytes(points->squeezed[count - 1]) : NAN;
    ranking->has_sites = data_groups(points, LIST_OF_SITES) && curve->tally->sites->len > 1;
    ranker.groups = data_groups(points, LIST_OF_PARTS);
    ranker.added_misses = all_added_misses(&ranker);
    rank_parts(&ranker, ranking);
    g_array_append_vals(ranking->stacks, ranking->pieces->data, ranking->pieces->len);
    if (ranking->has_sites)
        rank_sites(&ranker, ranking);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        sort_ranks(ranking, *lists[i]);
    return ranking;
}

static double fullness(const struct data_rank *site)
{
    return site->of[DATA_HELD].value / site->of[DATA_LIVE].value;
}

const struct data_rank *fuller_neighbour(const DataRanking *ranking, const struct data_rank *site)
{
    const double FAR_FULLER = 3, MOST_PREFETCHED_FOR_EACH = 4;
    for (size_t i = 0; site->has_small_blocks && i < ranking->pieces->len; i++) {
        const struct data_rank *other = data_rank_at(ranking->pieces, i);
        if (other->has_small_blocks && fullness(other) > FAR_FULLER * fullness(site) &&
            other->of[DATA_HELD].value * MOST_PREFETCHED_FOR_EACH > site->of[DATA_HELD].value)
            return other;
    }
    return NULL;
}

void data_ranking_free(DataRanking *ranking)
{
    if (!ranking)
        return;
    g_array_unref(ranking->ranks);
    g_array_unref(ranking->pieces);
    g_array_unref(ranking->stacks);
    g_free(ranking);
}
