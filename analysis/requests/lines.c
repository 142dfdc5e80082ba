#include "analysis/requests/lines.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_LINE_BYTES = 1 << 20, CHUNK_BYTES = 64 << 10 };

struct lines {
    char *path;
    int fd;
    GIConv utf16; /* NULL for any other text */
    size_t undecoded_bytes;
    char undecoded[CHUNK_BYTES / 2];
    uint64_t number;
    size_t from, end;
    char buffer[LONGEST_LINE_BYTES + CHUNK_BYTES + 1];
};

Lines *lines_open(const char *path, GError **error)
{
    char mark[3] = "";
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        system_error(error, "cannot read the log %s", path);
        return NULL;
    }
    Lines *lines = g_malloc(sizeof *lines);
    lines->path = g_strdup(path);
    lines->number = lines->from = lines->end = lines->undecoded_bytes = 0;
    lines->fd = fd;
    bool wide = pread(fd, mark, 2, 0) == 2 &&
                (strcmp(mark, "\xff\xfe") == 0 || strcmp(mark, "\xfe\xff") == 0);
    lines->utf16 = wide ? g_iconv_open("UTF-8", "UTF-16") : NULL;
    return lines;
}

void lines_close(Lines *lines)
{
    if (!lines)
        return;
    close(lines->fd);
    g_clear_pointer(&lines->utf16, g_iconv_close);
    g_free(lines->path);
    g_free(lines);
}

/* Returns what read does. Part of a character waits for its rest. */
static ssize_t read_chunk(Lines *lines)
{
    char *in = lines->undecoded, *out = lines->buffer + lines->end;
    size_t room = CHUNK_BYTES;
    ssize_t got = lines->utf16 ? read(lines->fd, in + lines->undecoded_bytes,
                                      sizeof lines->undecoded - lines->undecoded_bytes)
                               : read(lines->fd, out, room);
    if (got <= 0 || !lines->utf16) {
        lines->end += MAX(got, 0);
        return got;
    }
    lines->undecoded_bytes += got;
    if (g_iconv(lines->utf16, &in, &lines->undecoded_bytes, &out, &room) == (gsize)-1 &&
        errno != EINVAL)
        return -1;
    memmove(lines->undecoded, in, lines->undecoded_bytes);
    lines->end += CHUNK_BYTES - room;
    return got;
}

/* False at the end of the file. */
static bool read_more(Lines *lines, GError **error)
{
    memmove(lines->buffer, lines->buffer + lines->from, lines->end -= lines->from);
    lines->from = 0;
    if (lines->end > LONGEST_LINE_BYTES)
        return fail(error, "%s has a line of over 1 MiB, so it is no log of requests", lines->path);
    ssize_t got = read_chunk(lines);
    return got < 0 ? system_error(error, "cannot read the log %s", lines->path) : got > 0;
}

char *lines_next(Lines *lines, GError **error)
{
    size_t length;
    for (;;) {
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

void lines_skip_to_tail(Lines *lines, size_t bytes)
{
    int fd = lines->fd;
    struct stat status;
    if (fstat(fd, &status) != 0 || status.st_size - (off_t)bytes <= lseek(fd, 0, SEEK_CUR) ||
        lines->utf16)
        return;
    lseek(fd, -(off_t)bytes, SEEK_END);
    lines->from = lines->end = 0;
    lines_next(lines, NULL); /* it is only the end of one */
}
