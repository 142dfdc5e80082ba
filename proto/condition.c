#include "proto/condition.h"

static PerfCtrSample *sample_at(const PerfCtrDump *frame, size_t index)
{
    return index ? frame->p_sample[index - 1] : frame->t_sample;
}

void frame_veil(PerfCtrDump *frame, uint64_t *zeros)
{
    if (!frame->condition)
        return;
    FIELD_SET(frame, veiled_kind, frame->kind);
    frame->kind = PERF_CTR_DUMP__KIND__NOTE;
    for (size_t i = 0; i <= frame->n_p_sample; i++) {
        PerfCtrSample *sample = sample_at(frame, i);
        sample->veiled_ctr = sample->ctr;
        sample->n_veiled_ctr = sample->n_ctr;
        sample->ctr = zeros;
    }
}

void frame_unveil(PerfCtrDump *frame)
{
    bool readable = frame->condition && frame->has_veiled_kind &&
                    frame->condition->kind != CONDITION__KIND__CACHE &&
                    (unsigned)frame->condition->kind < PRESSURE_KINDS;
    for (size_t i = 0; readable && i <= frame->n_p_sample; i++)
        readable = sample_at(frame, i)->n_veiled_ctr == sample_at(frame, i)->n_ctr;
    if (frame->condition)
        frame->kind = readable ? frame->veiled_kind : PERF_CTR_DUMP__KIND__NOTE;
    if (!readable)
        return;
    frame->has_veiled_kind = false;
    for (size_t i = 0; i <= frame->n_p_sample; i++) {
        PerfCtrSample *sample = sample_at(frame, i);
        sample->ctr = sample->veiled_ctr;
        sample->n_veiled_ctr = 0;
    }
}

const char *pressure_name(enum pressure_kind kind)
{
    static const char *const names[PRESSURE_KINDS] = {"cache", "clock-test", "bandwidth",
                                                      "neighbour"};
    return (unsigned)kind < PRESSURE_KINDS ? names[kind] : NULL;
}

Condition *condition_message(struct condition condition, Condition *message)
{
    condition__init(message);
    FIELD_SET(message, kind, (Condition__Kind)condition.kind);
    FIELD_SET(message, level, condition.level);
    return message;
}

char *neighbour_command(const PerfHeader *header, struct condition condition)
{
    if (condition.kind != PRESSURE_NEIGHBOUR)
        return NULL;
    return condition.level < header->p_setup->n_neighbours
               ? text_from_bytes(header->p_setup->neighbours[condition.level])
               : g_strdup("");
}
