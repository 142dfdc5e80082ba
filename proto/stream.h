/* What the reader and the writer of the PIRATEv1 stream share. */
#pragma once

#include "base/small_file.h"
#include "proto/pirate.pb-c.h"

enum {
    FIRST_REVISION = 1,
    STREAM_REVISION = 2, /* what was asked for may be set against the quiet baseline */
    STREAM_MAGIC_BYTES = sizeof STREAM_MAGIC - 1,
    MAX_HEADER_BYTES = 8 << 20,
    MAX_FRAME_BYTES = 1 << 20,
    MAX_COUNTERS = 64, /* one bit each in PerfCtrSample.uncounted */
    MAX_PIRATES = 256,
    MAX_SIZES = 256,
    MAX_NEIGHBOURS = 16,
    MAX_CONDITIONS = MAX_SIZES + 32, /* with those of the other kinds */
    MAX_NAMES = 256,                 /* of progress points, and of regions */
    MAX_FUNCTIONS = 16384,
    MAX_DATA_NAMES = 4096,
    OCCUPANCY_STRATA = 2,
    MAX_SITES = MAX_DATA_NAMES,
    MAX_SITE_FRAMES = 64,
    TIME_STEPS = 128,
    SHORT_SPANS = 3, /* of a round's age; see Probes */
    AGE_SPANS = SHORT_SPANS + 3 * 13,
    PROBED_LINE_BYTES = 64,
    MAX_MARKS = 100000,
    MAX_RUNS = 100000,
};

/* Sets an optional field and its presence flag. */
#define FIELD_SET(message, field, value) ((message)->has_##field = true, (message)->field = (value))

/* Borrows a string as a bytes field. */
ProtobufCBinaryData bytes_of(const char *text);

/* Valid UTF-8, with U+FFFD for each bad byte; to be freed. */
char *text_from_bytes(ProtobufCBinaryData bytes);

/* A deep copy, the way to free one, and an array that owns such copies. The copy is NULL for a
 * message from a damaged file, whose unknown fields may not survive being written again. */
void *message_copy(const ProtobufCMessage *message);
void message_free(void *message);
GPtrArray *message_array_new(void);

static inline bool header_is_original(const PerfHeader *header)
{
    return !header->has_revision;
}

/* An attached process has runs only where they are its client's. */
static inline bool can_be_run_whole(const PerfHeader *header)
{
    return !header->t_setup->has_attached_pid || header->t_setup->has_client;
}

static inline bool is_of_a_service(const PerfHeader *header)
{
    return header->t_setup->has_attached_pid || header->t_setup->has_client;
}

/* Whether the baseline was set against anything. */
static inline bool header_has_sweep(const PerfHeader *header)
{
    return !header->p_setup->no_sweep || header->p_setup->bandit_loop ||
           header->p_setup->n_neighbours > 0;
}

static inline bool frame_is_measurement(const PerfCtrDump *frame)
{
    return (unsigned)frame->kind < PERF_CTR_DUMP__KIND__NOTE;
}

/* The same for all the frames of one sweep, or of one round of whole runs, and never 0. */
static inline uint64_t sweep_key(const PerfCtrDump *frame, uint32_t sweep)
{
    uint64_t run = frame->kind == PERF_CTR_DUMP__KIND__WHOLE_RUN ? 0 : frame->run;
    return (run << 31 ^ sweep) + 1;
}

static inline uint32_t frame_requested_bytes(const PerfCtrDump *frame)
{
    return frame->p_sample[0]->size;
}

/* False also for index -1, which stands for a counter that the recording lacks. */
static inline bool sample_counted(const PerfCtrSample *sample, int index)
{
    return index >= 0 && !(sample->uncounted >> index & 1);
}
