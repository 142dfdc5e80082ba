#include "analysis/show/export/dataset.h"

#include <string.h>

/* clang-format off */
#define COLUMNS(X) \
    X(recording, TEXT, "The recording's id", value_text(source->id)) \
    X(part, INTEGER, "0 for the whole, then its data", value_counted(true, part)) \
    X(cache_bytes, INTEGER, "A cache to itself", value_whole(at.cache_bytes)) \
    X(data, TEXT, "The part's name", value_text(name)) \
    X(misses_per_s, REAL, "At the baseline's speed", value_real(at.per_s.value)) \
    X(misses_per_s_low, REAL, "Its 95% interval", value_real(at.per_s.low)) \
    X(misses_per_s_high, REAL, "Likewise", value_real(at.per_s.high)) \
    X(extrapolated, BOOLEAN, "Beyond what probes saw", value_flag(true, at.extrapolated))
/* clang-format on */

DEFINE_COLUMNS(columns_of_misses, COLUMNS)

static bool rows(const struct source *source, row_visitor visit, void *context, GError **error)
{
    const MissCurve *misses = source->whole->misses;
    const GArray *names = source->whole->curve->tally->data_parts;
    double sizes[MOST_CURVE_SIZES];
    uint32_t ids[MOST_CURVE_PARTS];
    size_t count = miss_curve_sizes(misses, sizes), parts = miss_curve_parts(misses, ids);
    for (size_t part = 0; part <= parts; part++)
        for (size_t i = 0; i < count; i++) {
            const char *name =
                part ? g_array_index(names, struct data_part, ids[part - 1]).name : NULL;
            struct sized_misses at = part ? misses_of_part(misses, ids[part - 1], sizes[i])
                                          : misses_in_cache(misses, sizes[i]);
            struct value all[MAX_DATASET_COLUMNS], *values = all;
            COLUMNS(COLUMN_VALUE)
            if (!visit(&(struct row){all, NULL}, context, error))
                return false;
        }
    return true;
}

const struct dataset MISS_CURVE_DATASET = {
    .name = "miss_curve",
    .meaning = "One row for each size and part.",
    .columns = columns_of_misses,
    .scope_columns = 1,
    .key_columns = 3,
    .rows = rows,
};
