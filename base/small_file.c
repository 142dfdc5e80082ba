#include "base/small_file.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

G_GNUC_PRINTF(4, 0)
static bool read_text(int *kept, char *text, size_t room, const char *format, va_list arguments)
{
    int fd = kept ? *kept : -1;
    if (fd < 0) {
        char path[PATH_MAX];
        vsnprintf(path, sizeof path, format, arguments);
        fd = open(path, O_RDONLY | O_CLOEXEC);
    }
    ssize_t length = fd < 0 ? 0 : pread(fd, text, room - 1, 0);
    text[MAX(length, 0)] = '\0';
    if (!kept || length <= 0)
        close_kept_file(&fd);
    if (kept)
        *kept = fd;
    return length > 0;
}

bool read_small_file(char *text, size_t room, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    bool read = read_text(NULL, text, room, format, arguments);
    va_end(arguments);
    return read;
}

bool reread_small_file(int *fd, char *text, size_t room, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    bool read = read_text(fd, text, room, format, arguments);
    va_end(arguments);
    return read;
}

void close_kept_file(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

uint64_t number_after(const char *text, const char *key)
{
    const char *at = strstr(text, key);
    return at ? strtoull(at + strlen(key), NULL, 10) : 0;
}

enum file_kind file_kind(const char *path)
{
    static const char DATABASE_MAGIC[] = "SQLite format 3";
    char start[sizeof DATABASE_MAGIC];
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
        !read_small_file(start, sizeof start, "%s", path))
        return FILE_EMPTY;
    return g_str_has_prefix(start, STREAM_MAGIC)     ? FILE_RECORDING
           : g_str_has_prefix(start, DATABASE_MAGIC) ? FILE_DATABASE
                                                     : FILE_OTHER;
}
