/* Figures by call stack, or by any other path: what pprof, folded stacks and flame graphs show. */
#pragma once

#include "base/error.h"

#include <stdio.h>

enum { MAX_PROFILE_FIGURES = 8 };

struct profile_figure {
    const char *name, *unit; /* the unit is pprof's: bytes, nanoseconds or count */
    const char *meaning;
};

/* Valid UTF-8. All but the name may be NULL. */
struct profile_frame {
    const char *name, *file, *object;
    unsigned line;
};

struct profile_row {
    GArray *frames; /* struct profile_frame, the innermost first */
    double values[MAX_PROFILE_FIGURES];
};

/* No row includes another. */
typedef struct profile {
    const struct profile_figure *figures;
    size_t figure_count, chosen;
    GArray *rows;
    GStringChunk *texts;
} Profile;

Profile *profile_new(const struct profile_figure *figures, size_t count);
void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

/* Starts a row, with a value for each figure; NAN where it is not known. */
void profile_add_row(Profile *profile, const double *values);
void profile_add_frame(Profile *profile, struct profile_frame frame);

static inline const struct profile_row *profile_row(const Profile *profile, size_t index)
{
    return &g_array_index(profile->rows, struct profile_row, index);
}

/* A figure is left out of every output unless all rows have it. */
bool profile_knows(const Profile *profile, size_t figure);

/* Chooses the figure that is shown first, or alone. */
bool profile_choose(Profile *profile, const char *name, GError **error);

/* Rounded, and within what 64 bits hold. */
int64_t profile_count(double value);

/* A line for each row whose chosen figure is above 0, as flamegraph.pl and speedscope read them. */
void print_folded(const Profile *profile, FILE *out);
