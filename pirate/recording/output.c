#include "pirate/recording/output.h"

#include "base/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LAST_NUMBER = 1000000, WIDEST_NUMBER = 20 };

char *numbered_path(const char *pattern, unsigned number)
{
    for (const char *at = pattern; (at = strchr(at, '%')); at++) {
        const char *end = at + 1 + strspn(at + 1, G_CSET_DIGITS);
        if (*end == 'd')
            return g_strdup_printf("%.*s%0*u%s", (int)(at - pattern), pattern,
                                   (int)MIN(strtoul(at + 1, NULL, 10), WIDEST_NUMBER), number,
                                   end + 1);
    }
    return NULL;
}

static int create(const char *path)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd >= 0)
        flock(fd, LOCK_EX | LOCK_NB);
    return fd;
}

static bool is_being_written(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool locked = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (fd >= 0)
        close(fd);
    return locked;
}

/* A named pipe is waited on, but signals are blocked, so never inside a call. */
static int open_special(const char *path, bool is_pipe)
{
    int fd;
    while ((fd = open(path, O_WRONLY | O_CLOEXEC | O_NONBLOCK)) < 0 && is_pipe && errno == ENXIO &&
           !ending_signal_is_pending())
        g_usleep(10000);
    return fd;
}

/* errno is EBUSY when another recording has the name, and EEXIST when FILE.old must stay. */
static int replace(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return create(path);
    if (!S_ISREG(status.st_mode))
        return open_special(path, S_ISFIFO(status.st_mode));
    if (is_being_written(path)) {
        errno = EBUSY;
        return -1;
    }
    g_autofree char *real = realpath(path, NULL);
    g_autofree char *old = g_strconcat(real, ".old", NULL);
    if (real && file_kind(old) > FILE_RECORDING) {
        errno = EEXIST;
        return -1;
    }
    return real && access(real, W_OK) == 0 && rename(real, old) == 0 ? create(real) : -1;
}

static int open_named(const char *path)
{
    /* Looking, renaming and creating are one step to another recorder. */
    g_autofree char *folder = g_path_get_dirname(path);
    int lock = g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR)
                   ? -1
                   : open(folder, O_RDONLY | O_CLOEXEC);
    for (int try = 0; lock >= 0 && try < 100 && flock(lock, LOCK_EX | LOCK_NB) != 0; try++)
        g_usleep(1000);
    int fd = replace(path), cause = errno;
    if (lock >= 0)
        close(lock);
    errno = cause;
    return fd;
}

int output_open(const char *pattern, char **path, GError **error)
{
    int fd = -1;
    for (unsigned number = 1; (*path = numbered_path(pattern, number)); number++) {
        fd = create(*path);
        if (fd >= 0 || errno != EEXIST || number == LAST_NUMBER)
            break;
        g_free(*path);
    }
    if (!*path) {
        *path = g_strdup(pattern);
        fd = open_named(pattern);
    }
    if (fd < 0 && errno == EBUSY)
        fail(error,
             "another recording is being written to %s; give -o another name, or a "
             "numbered one such as run-%%d.pb",
             *path);
    else if (fd < 0 && errno == EEXIST && strcmp(*path, pattern) == 0)
        fail(error, "%s.old is no recording, and would be lost; move it, or give -o another name",
             *path);
    else if (fd < 0)
        fail(error, "cannot write %s: %s; choose another place with -o", *path, g_strerror(errno));
    return fd;
}
