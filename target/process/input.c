#include "target/process/input.h"

#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

struct place {
    int fd;
    off_t offset;
};

struct input {
    GArray *files; /* struct place */
    int watcher;
    bool unwatched; /* a pipe that cannot be watched is taken as read */
};

static void watch_pipe(Input *input, int fd)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    if (input->watcher < 0)
        input->watcher = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    input->unwatched |= inotify_add_watch(input->watcher, path, IN_ACCESS | IN_ONESHOT) < 0;
}

static void consider(Input *input, int fd)
{
    struct stat status;
    int mode = fcntl(fd, F_GETFL) & O_ACCMODE;
    bool is_input = fd == STDIN_FILENO || (fd > STDERR_FILENO && mode == O_RDONLY);
    if (!is_input || fcntl(fd, F_GETFD) != 0 || fstat(fd, &status) != 0)
        return;
    if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) || isatty(fd)) {
        watch_pipe(input, fd);
    } else if (S_ISREG(status.st_mode)) {
        struct place place = {fd, lseek(fd, 0, SEEK_CUR)};
        g_array_append_val(input->files, place);
    }
}

Input *input_watch(void)
{
    Input *input = g_new0(Input, 1);
    input->files = g_array_new(false, false, sizeof(struct place));
    input->watcher = -1;
    g_autoptr(GDir) folder = g_dir_open("/proc/self/fd", 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));)
        consider(input, (int)strtol(name, NULL, 10));
    return input;
}

void input_free(Input *input)
{
    if (!input)
        return;
    if (input->watcher >= 0)
        close(input->watcher);
    g_array_unref(input->files);
    g_free(input);
}

bool input_pipe_was_read(Input *input)
{
    int waiting = 0;
    return input->unwatched ||
           (input->watcher >= 0 && ioctl(input->watcher, FIONREAD, &waiting) == 0 && waiting > 0);
}

void input_forget_answer(Input *input)
{
    char events[4096];
    if (isatty(STDIN_FILENO) && read(input->watcher, events, sizeof events) > 0)
        watch_pipe(input, STDIN_FILENO);
}

void input_rewind(const Input *input)
{
    for (size_t i = 0; i < input->files->len; i++) {
        const struct place *place = &g_array_index(input->files, struct place, i);
        lseek(place->fd, place->offset, SEEK_SET);
    }
}
