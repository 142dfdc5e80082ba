#include "proto/reader.h"

#include "proto/arena.h"
#include "proto/condition.h"
#include "proto/probes.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LENGTH_BYTES = 4, READ_BYTES = 256 << 10 };

struct reader {
    char *name;
    unsigned shares;
    int fd;
    struct stat file; /* that the name led to; all zeros for standard input */
    off_t origin;     /* where the stream begins in fd */
    FILE *spool;      /* what a pipe has given so far */
    uint64_t spooled; /* bytes in the spool */

    uint8_t *buffer;
    size_t capacity, begin, end;
    uint64_t position; /* of buffer[begin] in the stream */

    uint64_t frame_offset, first_frame_offset;
    bool truncated, rests;
    const PerfHeader *header;
    struct arena header_arena, frame_arena;
};

static ssize_t read_more(Reader *reader)
{
    uint8_t *to = reader->buffer + reader->end;
    size_t room = reader->capacity - reader->end;
    uint64_t at = reader->position + (reader->end - reader->begin);
    if (!reader->spool)
        return pread(reader->fd, to, room, reader->origin + (off_t)at);
    if (at < reader->spooled)
        return pread(fileno(reader->spool), to, room, (off_t)at);

    ssize_t got = TEMP_FAILURE_RETRY(read(reader->fd, to, room));
    if (got <= 0)
        return got;
    if (fwrite(to, got, 1, reader->spool) != 1 || fflush(reader->spool) != 0)
        return -1;
    reader->spooled += got;
    return got;
}

/* Whether that many bytes now lie at buffer[begin]. At the end of the file no error is set. */
static bool fill(Reader *reader, size_t bytes, GError **error)
{
    while (reader->end - reader->begin < bytes) {
        memmove(reader->buffer, reader->buffer + reader->begin, reader->end - reader->begin);
        reader->end -= reader->begin;
        reader->begin = 0;
        if (reader->capacity < bytes) {
            reader->capacity = bytes;
            reader->buffer = g_realloc(reader->buffer, bytes);
        }
        ssize_t got = read_more(reader);
        if (got < 0)
            return fail(error, "%s: cannot read: %s", reader->name, g_strerror(errno));
        if (got == 0)
            return false;
        reader->end += got;
    }
    return true;
}

static void consume(Reader *reader, size_t bytes)
{
    reader->begin += bytes;
    reader->position += bytes;
}

static void *refuse(const Reader *reader, const char *problem, GError **error)
{
    fail(error, "%s: at byte %" PRIu64 ": %s", reader->name, reader->frame_offset, problem);
    return NULL;
}

static void *next_message(Reader *reader, const ProtobufCMessageDescriptor *type, uint32_t limit,
                          struct arena *arena, GError **error)
{
    reader->frame_offset = reader->position;
    if (!fill(reader, LENGTH_BYTES, error)) {
        reader->truncated = reader->end > reader->begin;
        return NULL;
    }
    uint32_t length;
    memcpy(&length, reader->buffer + reader->begin, LENGTH_BYTES);
    length = GUINT32_FROM_LE(length);
    if (memcmp(reader->buffer + reader->begin, STREAM_MAGIC, LENGTH_BYTES) == 0)
        return refuse(
            reader,
            "a second recording begins here, as if two were joined; name the files one by one",
            error);
    if (length > limit) {
        g_autofree char *problem = g_strdup_printf(
            "a frame of %u bytes is over the limit of %u; the file is damaged, so copy it again",
            length, limit);
        return refuse(reader, problem, error);
    }
    /* After a crash, a file system may show the unwritten tail as zeros. */
    if (length == 0 || !fill(reader, LENGTH_BYTES + length, error)) {
        reader->truncated = true;
        return NULL;
    }
    const uint8_t *data = reader->buffer + reader->begin + LENGTH_BYTES;
    consume(reader, LENGTH_BYTES + length);
    void *message = arena_decode(arena, type, data, length);
    bool zeroed = !message && data[length - 1] == 0;
    if (zeroed && fill(reader, LENGTH_BYTES, NULL) &&
        !memcmp(reader->buffer + reader->begin, "\0\0\0", LENGTH_BYTES)) {
        reader->truncated = true;
        return NULL;
    }
    return message ? message
                   : refuse(reader, "the frame cannot be decoded; copy the file again", error);
}

static const char *header_problem(const PerfHeader *header)
{
    /* The revision rises only with a change that an earlier reader would misread. */
    if (header->has_revision && header->revision > STREAM_REVISION)
        return "it was written by a later pirate, in a revision of the format that this one would "
               "misread; use that version or a newer one";
    if (header->has_revision && header->revision == 0)
        return "the header has revision 0, which no pirate wrote; copy the file again";
    if (!header->t_setup || !header->p_setup)
        return "the header does not describe the target and the pirates";
    if (header->t_setup->n_ctr > MAX_COUNTERS || header->p_setup->n_ctr > MAX_COUNTERS)
        return "the header lists more than 64 counters, which is the limit";
    if (header->p_setup->n_pirates < 1 || header->p_setup->n_pirates > MAX_PIRATES)
        return "the header must declare 1 to 256 pirates";
    if (header->p_setup->n_sizes_bytes > MAX_SIZES)
        return "the header lists more than 256 sizes, which is the limit";
    if (header->reference && header->reference->n_ctr != header->p_setup->n_ctr &&
        !header->no_reference)
        return "the reference sample lacks the counters that the header declares";
    return NULL;
}

static bool has_magic(Reader *reader, GError **error)
{
    g_autoptr(GError) problem = NULL;
    bool whole = fill(reader, STREAM_MAGIC_BYTES, &problem);
    if (problem)
        return fail(error, "%s", problem->message);
    if (reader->end == 0)
        return refuse(reader, "the file is empty; record one with `pirate -- COMMAND`", error);
    if (!whole || memcmp(reader->buffer, STREAM_MAGIC, STREAM_MAGIC_BYTES) != 0)
        return refuse(reader,
                      "not a recording: it does not begin with " STREAM_MAGIC
                      " (if it is compressed, unpack it first)",
                      error);
    consume(reader, STREAM_MAGIC_BYTES);
    return true;
}

static bool read_header(Reader *reader, GError **error)
{
    g_autoptr(GError) damage = NULL;
    reader->header = next_message(reader, &perf_header__descriptor, MAX_HEADER_BYTES,
                                  &reader->header_arena, &damage);
    if (damage)
        return fail(error, "%s", damage->message);
    const char *problem = reader->header
                              ? header_problem(reader->header)
                              : "the file is cut short inside its header, so it holds no samples";
    reader->first_frame_offset = reader->position;
    return !problem || refuse(reader, problem, error);
}

Reader *reader_open(const char *path, GError **error)
{
    bool standard_input = strcmp(path, "-") == 0;
    g_autoptr(Reader) reader = g_new0(Reader, 1);
    reader->name = g_strdup(standard_input ? "standard input" : path);
    reader->capacity = READ_BYTES;
    reader->buffer = g_malloc(READ_BYTES);
    reader->fd = standard_input ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (reader->fd < 0) {
        fail(error, "%s: cannot open: %s", reader->name, g_strerror(errno));
        return NULL;
    }
    if (!standard_input)
        fstat(reader->fd, &reader->file);
    reader->origin = lseek(reader->fd, 0, SEEK_CUR);
    if (reader->origin < 0 && !(reader->spool = tmpfile())) {
        fail(error, "%s: no temporary file to keep it in: %s; name a file instead of a pipe",
             reader->name, g_strerror(errno));
        return NULL;
    }
    if (!has_magic(reader, error) || !read_header(reader, error))
        return NULL;
    return g_steal_pointer(&reader);
}

/* Between passes a reader holds next to nothing, so that hundreds can wait their turn. */
static void rest(Reader *reader)
{
    enum { MANY_FILES = 64 };
    if (S_ISREG(reader->file.st_mode) && reader->fd >= MANY_FILES)
        close_kept_file(&reader->fd);
    arena_clear(&reader->frame_arena);
    g_clear_pointer(&reader->buffer, g_free);
    reader->capacity = reader->begin = reader->end = 0;
    reader->rests = true;
}

static bool wake(Reader *reader, GError **error)
{
    struct stat now;
    reader->buffer = g_malloc(reader->capacity = READ_BYTES);
    if (reader->fd >= 0)
        return true;
    reader->fd = open(reader->name, O_RDONLY | O_CLOEXEC);
    return (fstat(reader->fd, &now) == 0 && now.st_dev == reader->file.st_dev &&
            now.st_ino == reader->file.st_ino) ||
           fail(error, "%s was moved or replaced while it was being read; try again", reader->name);
}

void reader_close(Reader *reader)
{
    if (!reader || reader->shares-- > 0)
        return;
    if (reader->fd >= 0)
        close(reader->fd);
    if (reader->spool)
        fclose(reader->spool);
    arena_clear(&reader->header_arena);
    arena_clear(&reader->frame_arena);
    g_free(reader->buffer);
    g_free(reader->name);
    g_free(reader);
}

static bool rows_are_whole(const SiteProbes__Rows *rows)
{
    return rows && rows->n_live_bytes == rows->n_ids && rows->n_resident_bytes == rows->n_ids &&
           rows->n_held_bytes == rows->n_ids && rows->n_fetched_bytes == rows->n_ids &&
           rows->n_unsampled_bytes == rows->n_ids;
}

static bool has_declared_shape(const PerfHeader *header, const PerfCtrDump *frame)
{
    if (!frame->t_sample || frame->t_sample->n_ctr != header->t_setup->n_ctr ||
        frame->n_p_sample != header->p_setup->n_pirates)
        return false;
    for (size_t i = 0; i < frame->n_p_sample; i++)
        if (frame->p_sample[i]->n_ctr != header->p_setup->n_ctr)
            return false;
    const SiteProbes *sites = frame->site_probes;
    if (sites && !(rows_are_whole(sites->by_site) && rows_are_whole(sites->by_data)))
        return false;
    const Occupancy *occupancy = frame->occupancy;
    if (occupancy && (occupancy->n_strata != OCCUPANCY_STRATA ||
                      occupancy->n_data_ids != occupancy->n_data_hit_bytes))
        return false;
    return (!frame->probes || probes_are_whole(frame->probes)) &&
           frame->n_region_ns == frame->n_region_ends &&
           frame->n_function_ids == frame->n_function_samples;
}

static bool read_frames(Reader *reader, frame_visitor visit, void *context, GError **error)
{
    g_autoptr(GError) problem = NULL;
    PerfCtrDump *frame;
    reader->begin = reader->end = 0;
    reader->position = reader->first_frame_offset;
    reader->truncated = false;
    while ((frame = next_message(reader, &perf_ctr_dump__descriptor, MAX_FRAME_BYTES,
                                 &reader->frame_arena, &problem))) {
        if (!has_declared_shape(reader->header, frame))
            return refuse(reader, "the frame lacks the counters that the header declares", error);
        frame_unveil(frame);
        if (!visit(frame, context, &problem))
            return refuse(reader, problem->message, error);
    }
    return !problem || fail(error, "%s", problem->message);
}

bool reader_each(Reader *reader, frame_visitor visit, void *context, GError **error)
{
    bool well =
        (!reader->rests || wake(reader, error)) && read_frames(reader, visit, context, error);
    rest(reader);
    return well;
}

Reader *reader_share(Reader *reader)
{
    reader->shares++;
    return reader;
}

const char *reader_name(const Reader *reader)
{
    return reader->name;
}

const PerfHeader *reader_header(const Reader *reader)
{
    return reader->header;
}

uint64_t reader_offset(const Reader *reader)
{
    return reader->frame_offset;
}

bool reader_truncated(const Reader *reader)
{
    return reader->truncated;
}
