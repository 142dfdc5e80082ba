#include "analysis/requests/lines.h"

#include "base/error.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_LINE_BYTES = 1 << 20, CHUNK_BYTES = 64 << 10 };

struct lines {
    char *path;
    GIOChannel *channel;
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
    lines->number = lines->from = lines->end = 0;
    lines->channel = g_io_channel_unix_new(fd);
    bool wide = pread(fd, mark, 2, 0) == 2 &&
                (strcmp(mark, "\xff\xfe") == 0 || strcmp(mark, "\xfe\xff") == 0);
    g_io_channel_set_close_on_unref(lines->channel, true);
    g_io_channel_set_encoding(lines->channel, wide ? "UTF-16" : NULL, NULL);
    g_io_channel_set_buffered(lines->channel, wide);
    return lines;
}

void lines_close(Lines *lines)
{
    if (!lines)
        return;
    g_io_channel_unref(lines->channel);
    g_free(lines->path);
    g_free(lines);
}

/* False at the end of the file. */
static bool read_more(Lines *lines, GError **error)
{
    g_autoptr(GError) problem = NULL;
    size_t got = 0;
    memmove(lines->buffer, lines->buffer + lines->from, lines->end -= lines->from);
    lines->from = 0;
    if (lines->end > LONGEST_LINE_BYTES)
        return fail(error, "%s has a line of over 1 MiB, so it is no log of requests", lines->path);
    g_io_channel_read_chars(lines->channel, lines->buffer + lines->end, CHUNK_BYTES, &got,
                            &problem);
    lines->end += got;
    return problem ? fail(error, "cannot read the log %s: %s", lines->path, problem->message)
                   : got > 0;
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
    int fd = g_io_channel_unix_get_fd(lines->channel);
    struct stat status;
    if (fstat(fd, &status) != 0 || status.st_size - (off_t)bytes <= lseek(fd, 0, SEEK_CUR) ||
        g_io_channel_get_buffered(lines->channel))
        return;
    lseek(fd, -(off_t)bytes, SEEK_END);
    lines->from = lines->end = 0;
    lines_next(lines, NULL); /* it is only the end of one */
}
