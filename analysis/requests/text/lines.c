#include "analysis/requests/text/lines.h"

#include "base/error.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

enum { LONGEST_LINE_BYTES = 1 << 20, CHUNK_BYTES = 64 << 10 };

struct lines {
    char *path;
    gzFile file;
    struct stat status;
    const char *utf16; /* which of the two; NULL for any other text */
    uint64_t number;
    size_t from, end;
    char buffer[LONGEST_LINE_BYTES + 2 * CHUNK_BYTES + 1];
};

Lines *lines_open(const char *path, GError **error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        system_error(error, "cannot read the log %s", path);
        return NULL;
    }
    Lines *lines = g_malloc(sizeof *lines);
    memset(lines, 0,
           offsetof(Lines, buffer) + sizeof "\xff\xfe"); /* the rest stays out of the cache */
    lines->path = g_strdup(path);
    fstat(fd, &lines->status);
    lines->file = gzdopen(fd, "r");
    int got = gzread(lines->file, lines->buffer, 2);
    lines->utf16 = strcmp(lines->buffer, "\xff\xfe") == 0   ? "UTF-16LE"
                   : strcmp(lines->buffer, "\xfe\xff") == 0 ? "UTF-16BE"
                                                            : NULL;
    lines->end = lines->utf16 ? 0 : MAX(got, 0);
    return lines;
}

void lines_close(Lines *lines)
{
    if (!lines)
        return;
    gzclose(lines->file);
    g_free(lines->path);
    g_free(lines);
}

/* In place. Part of a character is put back, to wait for its rest. */
static bool decode(Lines *lines, char *chunk, size_t *bytes, GError **error)
{
    size_t got = *bytes, used;
    g_autofree char *text =
        g_convert(chunk, (gssize)got, "UTF-8", lines->utf16, &used, bytes, NULL);
    if (!text)
        return fail(error, "%s is damaged UTF-16; save it again, as UTF-8", lines->path);
    while (got > used)
        gzungetc((unsigned char)chunk[--got], lines->file);
    memcpy(chunk, text, *bytes);
    return true;
}

/* False at the end of the file. One that is still being compressed ends where it has got to. */
static bool read_more(Lines *lines, GError **error)
{
    memmove(lines->buffer, lines->buffer + lines->from, lines->end -= lines->from);
    lines->from = 0;
    if (lines->end > LONGEST_LINE_BYTES)
        return fail(error, "%s has a line of over 1 MiB, so it is no log of requests", lines->path);
    char *chunk = lines->buffer + lines->end;
    int got = gzread(lines->file, chunk, CHUNK_BYTES), code;
    const char *cause = strchr(gzerror(lines->file, &code), ' '); /* after zlib's name for it */
    if (got < 0)
        return fail(error, "cannot read the log %s:%s", lines->path, cause ? cause : "");
    size_t bytes = got;
    if (lines->utf16 && !decode(lines, chunk, &bytes, error))
        return false;
    lines->end += bytes;
    return bytes > 0;
}

char *lines_next(Lines *lines, GError **error)
{
    size_t length;
    for (;;) {
        /* A log that was emptied under its writer has a hole of NULs. */
        while (lines->from < lines->end && !lines->buffer[lines->from])
            lines->from++;
        lines->buffer[lines->end] = '\0';
        length = strcspn(lines->buffer + lines->from, "\r\n");
        /* One byte more, to see both halves of a CRLF. */
        if (lines->from + length + 1 < lines->end || !read_more(lines, error))
            break;
    }
    if (lines->from == lines->end || (error && *error))
        return NULL;
    char *line = lines->buffer + lines->from;
    lines->buffer[lines->end] = '\0';
    lines->from = MIN(lines->from + length + 1 + (line[length] == '\r' && line[length + 1] == '\n'),
                      lines->end);
    line[length] = '\0';
    lines->number++;
    return *line == '\xef' && g_str_has_prefix(line, "\xef\xbb\xbf") ? line + 3 : line;
}

uint64_t lines_number(const Lines *lines)
{
    return lines->number;
}

int64_t lines_written_ns(const Lines *lines)
{
    return CLAMP(lines->status.st_mtim.tv_sec, 0, UINT32_MAX) * 1000000000 +
           lines->status.st_mtim.tv_nsec;
}

bool lines_skip_to_tail(Lines *lines, size_t bytes)
{
    off_t tail = lines->status.st_size - (off_t)bytes;
    if (lines->utf16 || !gzdirect(lines->file))
        return false;
    if (tail > gztell(lines->file) && gzseek(lines->file, tail, SEEK_SET) >= 0) {
        lines->from = lines->end = 0;
        lines_next(lines, NULL); /* it is only the end of one */
    }
    return true;
}
