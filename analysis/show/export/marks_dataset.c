#include "analysis/show/export/dataset.h"
#include "base/text.h"

#include <string.h>

/* clang-format off */
#define COLUMNS(X) \
    X(recording, TEXT, "The recording's id", value_text(walk->source->id)) \
    X(mark, INTEGER, "The mark's number, from 0", value_counted(true, walk->marks++)) \
    X(file, TEXT, "The recording's path", value_text(curve->name)) \
    X(run, INTEGER, "From 1", value_counted(run > 0, run)) \
    X(monotonic_ns, INTEGER, "When it was made, by CLOCK_MONOTONIC", \
      value_counted(true, mark->monotonic_ns)) \
    X(time_s, REAL, "The same, since the recording began", \
      value_real(((double)mark->monotonic_ns - (double)curve->header->monotonic_ns) / 1e9)) \
    X(text, TEXT, "Its text", value_text(text))
/* clang-format on */

DEFINE_COLUMNS(columns_of_marks, COLUMNS)

struct walk {
    const struct source *source;
    row_visitor visit;
    void *context;
    uint64_t marks;
};

static bool visit_frame(const PerfCtrDump *frame, void *context, GError **error)
{
    struct walk *walk = context;
    const Curve *curve = walk->source->curve;
    uint32_t run = frame->finished_run ? frame->finished_run->number : frame->run;
    for (size_t i = 0; i < frame->n_marks; i++) {
        const Mark *mark = frame->marks[i];
        g_autofree char *text = text_from_bytes(mark->text);
        struct value all[MAX_DATASET_COLUMNS], *values = all;
        COLUMNS(COLUMN_VALUE)
        if (!walk->visit(&(struct row){all, NULL}, walk->context, error))
            return false;
    }
    return true;
}

static bool rows(const struct source *source, row_visitor visit, void *context, GError **error)
{
    return curve_each_frame(source->curve, visit_frame, &(struct walk){source, visit, context, 0},
                            error);
}

const struct dataset MARKS_DATASET = {
    .name = "marks",
    .meaning = "One row for each `PIRATE_MARK`.",
    .columns = columns_of_marks,
    .scope_columns = 1,
    .key_columns = 2,
    .rows = rows,
};
