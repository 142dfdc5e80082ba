#include "analysis/show/profile/profile.h"

#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static void clear_row(void *row)
{
    g_array_unref(((struct profile_row *)row)->frames);
}

Profile *profile_new(const struct profile_figure *figures, size_t count)
{
    g_assert(count <= MAX_PROFILE_FIGURES);
    Profile *profile = g_new(Profile, 1);
    *profile = (Profile){figures, count, 0, g_array_new(false, false, sizeof(struct profile_row)),
                         g_string_chunk_new(4096)};
    g_array_set_clear_func(profile->rows, clear_row);
    return profile;
}

void profile_free(Profile *profile)
{
    if (!profile)
        return;
    g_array_unref(profile->rows);
    g_string_chunk_free(profile->texts);
    g_free(profile);
}

void profile_add_row(Profile *profile, const double *values)
{
    struct profile_row row = {g_array_new(false, false, sizeof(struct profile_frame))};
    memcpy(row.values, values, profile->figure_count * sizeof *values);
    g_array_append_val(profile->rows, row);
}

static const char *keep(Profile *profile, const char *text)
{
    g_autofree char *printable = text && *text ? text_printable(text) : NULL;
    return printable ? g_string_chunk_insert_const(profile->texts, printable) : NULL;
}

void profile_add_frame(Profile *profile, struct profile_frame frame)
{
    frame.name = keep(profile, *frame.name ? frame.name : "[unknown]");
    frame.file = keep(profile, frame.file);
    frame.object = keep(profile, frame.object);
    g_array_append_val(profile_row(profile, profile->rows->len - 1)->frames, frame);
}

bool profile_knows(const Profile *profile, size_t figure)
{
    for (size_t i = 0; i < profile->rows->len; i++)
        if (!isfinite(profile_row(profile, i)->values[figure]))
            return false;
    return true;
}

bool profile_choose(Profile *profile, const char *name, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t figure = 0; figure < profile->figure_count; figure++) {
        if (!profile_knows(profile, figure))
            continue;
        if (g_ascii_strcasecmp(name, profile->figures[figure].name) == 0) {
            profile->chosen = figure;
            return true;
        }
        g_string_append_printf(known, "%s%s", known->len ? ", " : "",
                               profile->figures[figure].name);
    }
    return fail(error, "this profile has no figure `%s`; give --metric one of: %s", name,
                known->str);
}

int64_t profile_count(double value)
{
    const double MOST = 0x1p62;
    return llround(CLAMP(value, -MOST, MOST));
}

void print_folded(const Profile *profile, FILE *out)
{
    for (size_t i = 0; i < profile->rows->len; i++) {
        const struct profile_row *row = profile_row(profile, i);
        int64_t count = profile_count(row->values[profile->chosen]);
        if (count <= 0)
            continue;
        /* The format has no way to quote its separator. */
        for (size_t depth = row->frames->len; depth-- > 0;) {
            g_autofree char *name =
                g_strdup(g_array_index(row->frames, struct profile_frame, depth).name);
            fprintf(out, "%s%c", g_strdelimit(name, ";", ':'), depth ? ';' : ' ');
        }
        fprintf(out, "%" PRId64 "\n", count);
    }
}
