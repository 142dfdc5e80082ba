#include "proto/plain_decoder.h"
#include "tests/support/check.h"
#include "tests/support/simulation.h"

#include <unistd.h>

struct frames {
    Reader *reader;
    GArray *offsets;
};

static bool note_offset(G_GNUC_UNUSED const PerfCtrDump *frame, void *context,
                        G_GNUC_UNUSED GError **error)
{
    struct frames *frames = context;
    uint64_t offset = reader_offset(frames->reader);
    g_array_append_val(frames->offsets, offset);
    return true;
}

/* Where each whole frame begins, and then where the last ends. NULL when it cannot be opened. */
static GArray *frame_offsets(const char *path)
{
    g_autoptr(Reader) reader = reader_open(path, NULL);
    if (!reader)
        return NULL;
    struct frames frames = {reader, g_array_new(false, false, sizeof(uint64_t))};
    CU_ASSERT(reader_each(reader, note_offset, &frames, NULL));
    note_offset(NULL, &frames, NULL);
    return frames.offsets;
}

static void a_cut_at_any_byte_keeps_the_whole_frames(void)
{
    const char *path = scratch_path("cut.pb");
    simulate_to_file(
        &(struct simulation){.sweeps = 4, .sizes = 2, .no_clock_test = true, .mark = "mark"}, path,
        NULL);
    g_autoptr(GArray) all = frame_offsets(path);
    const uint64_t *offsets = (uint64_t *)all->data;
    size_t whole = all->len - 1;
    CHECK_EQUAL(whole, 10);
    for (uint64_t length = offsets[whole]; length-- > 0;) {
        CU_ASSERT(truncate(path, (off_t)length) == 0);
        while (whole > 0 && offsets[whole] > length)
            whole--;
        g_autoptr(GArray) left = frame_offsets(path);
        g_autoptr(Curve) curve = curve_open(path, &(struct analysis_options){0}, NULL);
        CU_ASSERT((left != NULL) == (length >= offsets[0]));
        CU_ASSERT(!left || (left->len - 1 == whole && curve && !curve->complete));
    }
}

static void a_tail_of_zeros_is_a_cut(void)
{
    const char *path = scratch_path("zeros.pb");
    simulate_to_file(&(struct simulation){0}, path, NULL);
    CU_ASSERT(truncate(path, 8192) == 0 && truncate(path, 16384) == 0);
    g_autoptr(Curve) curve = curve_open(path, &(struct analysis_options){0}, NULL);
    CU_ASSERT(curve && !curve->complete && curve->samples_used > 40);
}

static void check_refusal(const char *bytes, size_t length, const char *said)
{
    GError *error = NULL;
    CU_ASSERT(g_file_set_contents(scratch_path("bad.pb"), bytes, (gssize)length, NULL));
    g_autoptr(Curve) curve =
        curve_open(scratch_path("bad.pb"), &(struct analysis_options){0}, &error);
    CU_ASSERT_PTR_NULL(curve);
    CHECK_REFUSED(error, said);
}

static void bad_files_are_refused_by_name_and_byte(void)
{
    check_refusal("", 0, "bad.pb: at byte 0: the file is empty");
    check_refusal("size,slowdown\n", 14, "bad.pb: at byte 0: not a recording");
    check_refusal("PIRATEv1\xff\xff\xff\xff", 12, "bad.pb: at byte 8: a frame of 4294967295 bytes");
    check_refusal("PIRATEv1\2\0\0\0\xff\xff", 14, "at byte 8: the frame cannot be decoded");
    check_refusal("PIRATEv1\2\0\0\0\x18\1", 14, "does not describe the target");
    check_refusal("PIRATEv1\3\0\0\0\x80\1\x7f", 15, "written by a later pirate");
    check_refusal("PIRATEv1\3\0\0\0\x80\1\0\0", 15, "revision 0");
}

static void *take_zeros(void *pool, size_t bytes)
{
    void *memory = g_malloc0(bytes + 1);
    g_ptr_array_add(pool, memory);
    return memory;
}

static GBytes *packed(const ProtobufCMessage *message)
{
    uint8_t *data = g_malloc(protobuf_c_message_get_packed_size(message) + 1);
    return g_bytes_new_take(data, protobuf_c_message_pack(message, data));
}

/* Returns whether it took them. */
static bool check_like_the_library(const uint8_t *data, size_t length)
{
    g_autoptr(GPtrArray) pool = g_ptr_array_new_with_free_func(g_free);
    ProtobufCMessage *ours = decode_plain(
        &perf_ctr_dump__descriptor, &(ProtobufCAllocator){take_zeros, NULL, pool}, data, length);
    if (!ours)
        return false;
    PerfCtrDump *theirs = perf_ctr_dump__unpack(NULL, length, data);
    g_autoptr(GBytes) one = packed(ours), other = theirs ? packed(&theirs->base) : NULL;
    CU_ASSERT(other && g_bytes_equal(one, other));
    perf_ctr_dump__free_unpacked(theirs, NULL);
    return true;
}

static bool decode_damaged(const PerfCtrDump *frame, void *random, G_GNUC_UNUSED GError **error)
{
    size_t length;
    uint8_t *whole = g_bytes_unref_to_data(packed(&frame->base), &length);
    CU_ASSERT(check_like_the_library(whole, length) || frame->sweep == 0); /* names come first */
    for (int trial = 0; trial < 3000; trial++) {
        size_t kept = trial % 4 ? length : (size_t)g_rand_int_range(random, 1, (int)length + 1);
        g_autofree uint8_t *data = g_memdup2(whole, kept);
        for (int changes = 0; changes <= trial % 3; changes++)
            data[g_rand_int_range(random, 0, (int)kept)] = g_rand_int(random);
        check_like_the_library(data, kept);
    }
    g_free(whole);
    return true;
}

static void the_plain_decoder_agrees_with_the_library_or_declines(void)
{
    const char *path = scratch_path("plain.pb");
    simulate_to_file(
        &(struct simulation){
            .sweeps = 4, .sizes = 2, .hardware = true, .regions = true, .working_set = 2e6},
        path, NULL);
    g_autoptr(Reader) reader = reader_open(path, NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    CU_ASSERT(reader_each(reader, decode_damaged, random, NULL));
}

CU_TestInfo TESTS[] = {TEST(the_plain_decoder_agrees_with_the_library_or_declines),
                       TEST(a_cut_at_any_byte_keeps_the_whole_frames),
                       TEST(a_tail_of_zeros_is_a_cut), TEST(bad_files_are_refused_by_name_and_byte),
                       CU_TEST_INFO_NULL};
