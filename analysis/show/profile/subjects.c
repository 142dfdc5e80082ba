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

static void add_data_frames(Profile *profile, const struct data_rank *rank)
{
    for (size_t i = 0; rank->site && i < rank->site->depth; i++) {
        const struct site_frame *frame = &rank->site->frames[i];
        profile_add_frame(profile, (struct profile_frame){frame->function, frame->file,
                                                          frame->object, frame->line});
    }
    if (rank->mapping)
        profile_add_frame(profile, (struct profile_frame){rank->name});
    if (!rank->site || !rank->site->depth)
        profile_add_frame(profile, (struct profile_frame){
                                       without_folder(rank->mapping ? rank->mapping : rank->name)});
}

Profile *data_profile(const DataRanking *ranking)
{
    static const struct profile_figure figures[DATA_FIGURES] = {
        [DATA_HELD] = {"held", "bytes", "cache held at the baseline"},
        [DATA_SQUEEZED] = {"squeezed", "bytes", "cache held when squeezed"},
        [DATA_LOST] = {"lost", "bytes", "cache lost when squeezed"},
        [DATA_RESIDENT] = {"resident", "bytes", "memory"},
        [DATA_LIVE] = {"live", "bytes", "memory allocated and not yet freed"},
        [DATA_MISSES] = {"misses", "count", "misses a second at the baseline"},
        [DATA_SQUEEZED_MISSES] = {"squeezed_misses", "count", "misses a second when squeezed"},
        [DATA_ADDED_MISSES] = {"added_misses", "count",
                               "misses added when squeezed, for each second at the baseline"}};
    Profile *profile = profile_new(figures, DATA_FIGURES);
    for (size_t i = 0; i < ranking->stacks->len; i++) {
        const struct data_rank *rank = data_rank_at(ranking->stacks, i);
        double values[DATA_FIGURES];
        for (enum data_figure figure = 0; figure < DATA_FIGURES; figure++)
            values[figure] = rank->of[figure].value;
        if (ranking->has_sites && !rank->site)
            values[DATA_LIVE] = 0;
        profile_add_row(profile, values);
        add_data_frames(profile, rank);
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
