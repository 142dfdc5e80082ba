#include "proto/writer.h"

#include "proto/condition.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

struct writer {
    int fd;
    char *name;
    GByteArray *pending;
    bool (*give_up)(void);
};

static bool flush(Writer *writer, GError **error)
{
    for (size_t done = 0; done < writer->pending->len;) {
        ssize_t written = TEMP_FAILURE_RETRY(
            write(writer->fd, writer->pending->data + done, writer->pending->len - done));
        if (written < 0 && errno != EAGAIN)
            return fail(error, "cannot write %s: %s", writer->name, g_strerror(errno));
        if (written < 0 && poll(&(struct pollfd){writer->fd, POLLOUT}, 1, 1000) == 0 &&
            writer->give_up && writer->give_up())
            return fail(error, "cannot write %s: its reader has stalled", writer->name);
        done += MAX(written, 0);
    }
    g_byte_array_set_size(writer->pending, 0);
    return true;
}

static bool put(Writer *writer, const ProtobufCMessage *message, size_t limit, GError **error)
{
    size_t length = protobuf_c_message_get_packed_size(message);
    if (length > limit)
        return fail(error, "cannot write %s: a frame of %zu bytes is over the limit of %zu",
                    writer->name, length, limit);
    uint32_t prefix = GUINT32_TO_LE(length);
    g_byte_array_append(writer->pending, (const uint8_t *)&prefix, sizeof prefix);
    size_t at = writer->pending->len;
    g_byte_array_set_size(writer->pending, at + length);
    protobuf_c_message_pack(message, writer->pending->data + at);
    return flush(writer, error);
}

Writer *writer_start(int fd, const char *name, const PerfHeader *header, GError **error)
{
    g_autoptr(Writer) writer = g_new0(Writer, 1);
    writer->fd = fd;
    writer->name = g_strdup(name);
    writer->pending = g_byte_array_new();
    g_byte_array_append(writer->pending, (const uint8_t *)STREAM_MAGIC, STREAM_MAGIC_BYTES);
    return put(writer, &header->base, MAX_HEADER_BYTES, error) ? g_steal_pointer(&writer) : NULL;
}

void writer_give_up_when(Writer *writer, bool (*give_up)(void))
{
    writer->give_up = give_up;
}

bool writer_put(Writer *writer, PerfCtrDump *frame, GError **error)
{
    static uint64_t zeros[MAX_COUNTERS];
    frame_veil(frame, zeros);
    bool written = put(writer, &frame->base, MAX_FRAME_BYTES, error);
    frame_unveil(frame);
    return written;
}

void writer_free(Writer *writer)
{
    if (!writer)
        return;
    g_byte_array_unref(writer->pending);
    g_free(writer->name);
    g_free(writer);
}
