#include "analysis/show/profile/subjects.h"

#include <math.h>
#include <string.h>

const char *const PROFILE_SUBJECT_NAMES[PROFILE_SUBJECTS] = {"functions", "data"};

static const char *without_folder(const char *name)
{
    return *name == '/' ? strrchr(name, '/') + 1 : name;
}

Profile *function_profile(const Ranking *ranking)
{
    /* A unit of work may take under a nanosecond, and these formats hold whole numbers. */
    static const struct profile_figure figures[] = {
        {"gain", "nanoseconds", "time gained when squeezed, for each second at the baseline"},
        {"baseline", "nanoseconds", "time in each second at the baseline"},
        {"squeezed", "nanoseconds", "time for the same work when squeezed"}};
    Profile *profile = profile_new(figures, G_N_ELEMENTS(figures));
    double units = 1e9 / ranking->baseline_ns;
    for (size_t i = 0; isfinite(units) && i < ranking->functions->len; i++) {
        const struct function_gain *gain =
            &g_array_index(ranking->functions, struct function_gain, i);
        profile_add_row(profile, (double[]){units * gain->gain_ns, units * gain->baseline_ns,
                                            units * gain->pressed_ns});
        profile_add_frame(profile, (struct profile_frame){gain->name, .object = gain->object});
        if (strcmp(gain->name, gain->object) != 0)
            profile_add_frame(profile, (struct profile_frame){without_folder(gain->object),
                                                              .object = gain->object});
    }
    return profile;
}

/* A mapping's own row is what its named parts leave. */
static struct data_rank without_parts(const DataRanking *ranking, struct data_rank rank)
{
    for (size_t i = 0; !rank.mapping && i < ranking->ranks->len; i++) {
        const struct data_rank *part = &g_array_index(ranking->ranks, struct data_rank, i);
        if (g_strcmp0(part->mapping, rank.name) != 0)
            continue;
        rank.resident_bytes -= part->resident_bytes;
        rank.cached_bytes -= part->cached_bytes;
        rank.squeezed_bytes -= part->squeezed_bytes;
    }
    return rank;
}

Profile *data_profile(const DataRanking *ranking)
{
    static const struct profile_figure figures[] = {
        {"held", "bytes", "cache held at the baseline"},
        {"squeezed", "bytes", "cache held when squeezed"},
        {"lost", "bytes", "cache lost when squeezed"},
        {"resident", "bytes", "memory"}};
    Profile *profile = profile_new(figures, G_N_ELEMENTS(figures));
    for (size_t i = 0; i < ranking->ranks->len; i++) {
        struct data_rank rank =
            without_parts(ranking, g_array_index(ranking->ranks, struct data_rank, i));
        profile_add_row(profile, (double[]){rank.cached_bytes, rank.squeezed_bytes,
                                            fdim(rank.cached_bytes, rank.squeezed_bytes),
                                            rank.resident_bytes});
        if (rank.mapping)
            profile_add_frame(profile, (struct profile_frame){rank.name});
        profile_add_frame(profile, (struct profile_frame){
                                       without_folder(rank.mapping ? rank.mapping : rank.name)});
    }
    return profile;
}

enum profile_subject usual_profile_subject(const Curve *curve)
{
    return curve->header->t_setup->profile_hz ? PROFILE_OF_FUNCTIONS : PROFILE_OF_DATA;
}

static Profile *read_profile(const Curve *curve, enum profile_subject subject, GError **error)
{
    if (subject == PROFILE_OF_FUNCTIONS) {
        g_autoptr(Ranking) ranking = rank_functions(curve, error);
        return ranking ? function_profile(ranking) : NULL;
    }
    g_autoptr(DataRanking) ranking = rank_data(curve);
    return data_profile(ranking);
}

Profile *profile_of(const Curve *curve, enum profile_subject subject, GError **error)
{
    g_autoptr(Profile) profile = read_profile(curve, subject, error);
    if (!profile || (profile->rows->len && profile_knows(profile, profile->chosen)))
        return g_steal_pointer(&profile);
    fail(error, "%s gives no profile of %s, because %s; `pirate report` says why", curve->name,
         PROFILE_SUBJECT_NAMES[subject],
         subject == PROFILE_OF_FUNCTIONS ? "it has no trusted slowdown"
                                         : "what they held in the cache is unknown");
    return NULL;
}
