#include "pirate/recording/recording.h"

#include "analysis/findings/notice.h"
#include "base/signals.h"
#include "base/text.h"
#include "pirate/recording/output.h"

#include <string.h>
#include <unistd.h>

enum { NAME_BYTES = 1024, MOST_WAITING_NAMES = 256 };

Recording *recording_open(const char *path_pattern, const PerfHeader *header, GError **error)
{
    size_t pirates = header->p_setup->n_pirates;
    Recording *recording = g_new0(Recording, 1);
    recording->names = message_array_new();
    recording->marks = message_array_new();
    recording->notices = message_array_new();
    recording->notified = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    recording->samples = g_new(PerfCtrSample, 1 + pirates);
    recording->pirates = g_new(PerfCtrSample *, pirates);
    recording->counts = g_new(uint64_t, header->t_setup->n_ctr + pirates * header->p_setup->n_ctr);
    recording->fd = output_open(path_pattern, &recording->path, error);
    if (recording->fd >= 0 &&
        (recording->writer = writer_start(recording->fd, recording->path, header, error)) &&
        (recording->tally = tally_new(header, &(struct analysis_options){0}, error))) {
        writer_give_up_when(recording->writer, ending_signal_is_pending);
        return recording;
    }
    recording_free(recording);
    return NULL;
}

void recording_close(Recording *recording)
{
    if (recording->fd >= 0 && close(recording->fd) != 0 && !recording->write_error)
        system_error(&recording->write_error, "cannot write %s", recording->path);
    recording->fd = -1;
}

void recording_free(Recording *recording)
{
    if (!recording)
        return;
    recording_close(recording);
    writer_free(recording->writer);
    tally_free(recording->tally);
    g_clear_error(&recording->write_error);
    g_ptr_array_unref(recording->names);
    g_ptr_array_unref(recording->marks);
    g_ptr_array_unref(recording->notices);
    g_hash_table_unref(recording->notified);
    g_free(recording->samples);
    g_free(recording->pirates);
    g_free(recording->counts);
    g_free(recording->path);
    g_free(recording);
}

PerfCtrDump *recording_frame(Recording *recording, PerfCtrDump__Kind kind,
                             struct condition condition)
{
    const PerfHeader *header = recording->tally->header;
    PerfCtrDump *frame = &recording->frame;
    uint64_t *counts = recording->counts;
    uint32_t requested_bytes = condition.kind == PRESSURE_CACHE ? condition.level : 0;
    perf_ctr_dump__init(frame);
    FIELD_SET(frame, kind, kind);
    if (condition.kind != PRESSURE_CACHE)
        frame->condition = condition_message(condition, &recording->condition);
    frame->t_sample = recording->samples;
    frame->p_sample = recording->pirates;
    frame->n_p_sample = header->p_setup->n_pirates;
    for (size_t i = 0; i <= frame->n_p_sample; i++) {
        PerfCtrSample *sample = &recording->samples[i];
        perf_ctr_sample__init(sample);
        FIELD_SET(sample, size,
                  i ? requested_bytes : header->p_setup->cache_size - requested_bytes);
        sample->n_ctr = i ? header->p_setup->n_ctr : header->t_setup->n_ctr;
        sample->ctr = memset(counts, 0, sample->n_ctr * sizeof *counts);
        counts += sample->n_ctr;
        if (i)
            recording->pirates[i - 1] = sample;
    }
    return frame;
}

PerfCtrDump *recording_note(Recording *recording)
{
    return recording_frame(recording, PERF_CTR_DUMP__KIND__NOTE,
                           cache_taken(recording->tally->header->p_setup->sizes_bytes[0]));
}

void recording_put(Recording *recording)
{
    PerfCtrDump *frame = &recording->frame;
    frame->names = (Name **)recording->names->pdata;
    frame->n_names = recording->names->len;
    frame->marks = (Mark **)recording->marks->pdata;
    frame->n_marks = recording->marks->len;
    frame->notices = (Notice **)recording->notices->pdata;
    frame->n_notices = recording->notices->len;
    tally_add(recording->tally, frame, NULL);
    if (!recording->write_error)
        writer_put(recording->writer, frame, &recording->write_error);
    g_ptr_array_set_size(recording->names, 0);
    g_ptr_array_set_size(recording->marks, 0);
    g_ptr_array_set_size(recording->notices, 0);
}

void recording_add_name(Recording *recording, const Name *name)
{
    Name shortened = *name;
    shortened.text.len = MIN(name->text.len, NAME_BYTES);
    shortened.object.len = MIN(name->object.len, NAME_BYTES);
    g_ptr_array_add(recording->names, message_copy(&shortened.base));
    /* So many at once could make a frame too large. */
    if (recording->names->len == MOST_WAITING_NAMES) {
        recording_note(recording);
        recording_put(recording);
    }
}

void recording_name(Recording *recording, Name__Kind kind, size_t id, const char *text,
                    const char *object)
{
    Name name = NAME__INIT;
    FIELD_SET(&name, kind, kind);
    FIELD_SET(&name, id, id);
    FIELD_SET(&name, text, bytes_of(text));
    if (object)
        FIELD_SET(&name, object, bytes_of(object));
    recording_add_name(recording, &name);
}

void recording_mark(Recording *recording, uint64_t monotonic_ns, const char *text)
{
    if (recording->tally->marks + recording->marks->len >= MAX_MARKS) {
        recording_find(recording, FINDING(TOO_MANY_MARKS, MAX_MARKS));
        return;
    }
    Mark mark = MARK__INIT;
    FIELD_SET(&mark, monotonic_ns, monotonic_ns);
    FIELD_SET(&mark, text, bytes_of(text));
    g_ptr_array_add(recording->marks, message_copy(&mark.base));
}

void recording_find(Recording *recording, Finding *finding)
{
    if (g_hash_table_add(recording->notified, g_strdup(finding->code)))
        g_ptr_array_add(recording->notices, notice_of(finding));
    finding_free(finding);
}

void recording_find_again(Recording *recording, enum finding_kind kind)
{
    g_hash_table_remove(recording->notified, finding_row(kind)->code);
}
