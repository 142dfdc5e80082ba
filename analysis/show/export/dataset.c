#include "analysis/show/export/dataset.h"

#include "analysis/show/report/report.h"
#include "base/text.h"
#include "proto/command_line.h"

enum { ID_DIGITS = 16 };

const struct dataset *const DATASETS[DATASET_COUNT] = {
    &CURVE_DATASET,     &SAMPLES_DATASET,          &MARKS_DATASET,     &RECORDINGS_DATASET,
    &PRESSURES_DATASET, &PRESSURE_SAMPLES_DATASET, &MISS_CURVE_DATASET};

static void digest_message(GChecksum *checksum, const ProtobufCMessage *message)
{
    g_autofree uint8_t *packed = g_malloc(protobuf_c_message_get_packed_size(message) + 1);
    g_checksum_update(checksum, packed, (gssize)protobuf_c_message_pack(message, packed));
}

struct digest {
    GChecksum *checksum;
    bool done;
};

static bool digest_first_frame(const PerfCtrDump *frame, void *context,
                               G_GNUC_UNUSED GError **error)
{
    struct digest *digest = context;
    if (!digest->done)
        digest_message(digest->checksum, &frame->base);
    digest->done = true;
    return true;
}

bool source_open(struct source *source, const Assessment *assessment, const char *work,
                 GError **error)
{
    g_auto(GStrv) again = repeat_command(assessment->curve->header, NULL, NULL);
    const Curve *curve = assessment->curve;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    json_auto_t *labels = labels_json(curve->header);
    *source = (struct source){curve,
                              assessment,
                              NULL,
                              NULL,
                              json_dumps(labels, JSON_COMPACT),
                              text_moment(curve->header->wall_clock_ns),
                              text_command(again)};
    if (curve->tally->region_name &&
        !(source->whole = source->owned_whole = assess(curve_read(
              curve->reader, &(struct analysis_options){work, NULL, curve->logs}, error))))
        return false;
    digest_message(checksum, &curve->header->base);
    /* The original tool's header has no time in it, and may be the same for two recordings. */
    if (header_is_original(curve->header) &&
        !reader_each(curve->reader, digest_first_frame, &(struct digest){checksum, false}, error))
        return false;
    /* The letter keeps spreadsheets from reading it as a number. */
    source->id = g_strdup_printf("r%.*s", ID_DIGITS, g_checksum_get_string(checksum));
    return true;
}

void source_clear(struct source *source)
{
    assessment_free(source->owned_whole);
    g_free(source->id);
    free(source->labels);
    g_free(source->began);
    g_free(source->repeat_command);
    *source = (struct source){0};
}

GPtrArray *dataset_counter_names(const struct dataset *dataset, const Curve *curve)
{
    return dataset->counter_names ? dataset->counter_names(curve) : g_ptr_array_new();
}

bool dataset_takes(const struct dataset *dataset, const struct source *sources, size_t index)
{
    return dataset == &CURVE_DATASET || dataset->like == &CURVE_DATASET || index == 0 ||
           sources[index].curve->reader != sources[index - 1].curve->reader;
}

void print_dataset_columns(FILE *out)
{
    static const char *const types[] = {NULL, "integer", "real", "boolean", "text"};
    for (size_t id = 0; id < DATASET_COUNT; id++) {
        const struct dataset *dataset = DATASETS[id];
        struct column columns[MAX_DATASET_COLUMNS];
        fprintf(out, "%s### %s\n\n%s\n\n| column | type | meaning |\n|---|---|---|\n",
                id ? "\n" : "", dataset->name, dataset->meaning);
        size_t shared = dataset->like ? dataset->like->columns(columns) : 0;
        for (size_t i = shared, count = dataset->columns(columns); i < count; i++)
            fprintf(out, "| `%s` | %s | %s |\n", columns[i].name, types[columns[i].type],
                    columns[i].meaning);
        if (dataset->counters_meaning)
            fprintf(out, "\n%s\n", dataset->counters_meaning);
    }
}
