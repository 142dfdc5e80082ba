#include "analysis/causes/causes.h"

#include <math.h>

static void list_data(const DataRanking *ranking, GArray *causes)
{
    for (size_t i = 0; i < ranking->pieces->len; i++) {
        const struct data_rank *piece = data_rank_at(ranking->pieces, i);
        if (piece->share.value > 0)
            g_array_append_val(causes, ((struct cause){piece->name, piece->share, piece}));
    }
}

static void list_functions(const Ranking *ranking, GArray *causes)
{
    const struct function_gain *gains = (const struct function_gain *)ranking->functions->data;
    double whole_ns = 0;
    for (size_t i = 0; i < ranking->functions->len; i++)
        whole_ns += gains[i].gain_ns;
    for (size_t i = 0; whole_ns > 0 && i < ranking->functions->len && gains[i].gain_ns > 0; i++) {
        double share = gains[i].gain_ns / whole_ns, margin = gains[i].margin_ns / whole_ns;
        struct cause cause = {
            gains[i].name, {fmin(share, 1), CLAMP(share - margin, 0, 1), fmin(share + margin, 1)}};
        g_array_append_val(causes, cause);
    }
}

static int by_share(const void *left, const void *right)
{
    const struct cause *a = left, *b = right;
    return (a->share.value < b->share.value) - (a->share.value > b->share.value);
}

static bool surely_slows(const Curve *curve)
{
    const struct point *points[MAX_SIZES];
    bool slows = false;
    for (size_t i = 0, count = curve_upper_points(curve, points); i < count; i++)
        slows |= point_counts(points[i]) && points[i]->slowdown_low > 1;
    return slows;
}

Causes *find_causes(const Curve *curve)
{
    Causes *causes = g_new0(Causes, 1);
    for (enum cause_subject subject = 0; subject < CAUSE_SUBJECTS; subject++)
        causes->of[subject] = g_array_new(false, false, sizeof(struct cause));
    if (!surely_slows(curve))
        return causes;
    list_data(causes->data = rank_data(curve), causes->of[CAUSED_BY_DATA]);
    g_array_sort(causes->of[CAUSED_BY_DATA], by_share);
    causes->functions = curve->reader ? rank_functions(curve, NULL) : NULL;
    if (causes->functions && !causes->functions->beyond_regions)
        list_functions(causes->functions, causes->of[CAUSED_BY_FUNCTION]);
    return causes;
}

void causes_free(Causes *causes)
{
    if (!causes)
        return;
    for (enum cause_subject subject = 0; subject < CAUSE_SUBJECTS; subject++)
        g_array_unref(causes->of[subject]);
    data_ranking_free(causes->data);
    ranking_free(causes->functions);
    g_free(causes);
}

const struct cause *sure_cause(const Causes *causes, enum cause_subject subject)
{
    const GArray *list = causes->of[subject];
    const struct cause *all = (const struct cause *)list->data;
    bool is_sure = list->len > 0 && all[0].share.low > 0;
    for (size_t i = 1; i < list->len; i++)
        is_sure &= all[0].share.low > all[i].share.high;
    return is_sure ? all : NULL;
}
