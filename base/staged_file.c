#include "base/staged_file.h"

#include "base/small_file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Such a name leads to whatever the shell opened, perhaps a log to append to. */
static bool names_a_descriptor(const char *path)
{
    return g_str_has_prefix(path, "/dev/std") || g_str_has_prefix(path, "/dev/fd/") ||
           g_pattern_match_simple("/proc/*/fd/*", path);
}

/* Files are staged one at a time. */
static _Atomic(const char *) unfinished;

static void remove_unfinished(int number)
{
    const char *path = unfinished;
    if (path)
        unlink(path);
    raise(number);
}

void staged_remove_on_signals(void)
{
    static const int ENDING[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction action = {.sa_handler = remove_unfinished, .sa_flags = SA_RESETHAND}, earlier;
    for (size_t i = 0; i < G_N_ELEMENTS(ENDING); i++)
        if (sigaction(ENDING[i], NULL, &earlier) == 0 && earlier.sa_handler != SIG_IGN)
            sigaction(ENDING[i], &action, NULL);
}

static bool cannot_write(const char *path, GError **error)
{
    return fail(error, "cannot write %s: %s; choose another place", path, g_strerror(errno));
}

static FILE *open_temporary(StagedFile *file, const struct stat *earlier)
{
    file->temporary = g_strconcat(file->path, ".part-XXXXXX", NULL);
    int fd = g_mkstemp_full(file->temporary, O_WRONLY | O_CLOEXEC,
                            earlier ? (int)(earlier->st_mode & 0777) : 0666);
    if (fd < 0)
        g_clear_pointer(&file->temporary, g_free);
    unfinished = file->temporary;
    return fd < 0 ? NULL : fdopen(fd, "w");
}

StagedFile *staged_open(const char *path, GError **error)
{
    g_autoptr(StagedFile) file = g_new0(StagedFile, 1);
    struct stat status;
    if (!path || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0) {
        file->stream = stdout;
        return g_steal_pointer(&file);
    }
    bool exists = stat(path, &status) == 0;
    bool special = exists && (!S_ISREG(status.st_mode) || names_a_descriptor(path));
    enum file_kind kind = special ? FILE_EMPTY : file_kind(path);
    if (kind == FILE_RECORDING || kind == FILE_DATABASE) {
        fail(error, "%s is a %s, and would be lost; choose another name", path,
             kind == FILE_RECORDING ? "recording" : "database");
        return NULL;
    }
    g_autofree char *real = exists && !special ? realpath(path, NULL) : NULL;
    file->path = g_strdup(real ? real : path);
    file->stream = special ? fopen(path, "ae") : open_temporary(file, exists ? &status : NULL);
    if (file->stream)
        return g_steal_pointer(&file);
    cannot_write(path, error);
    return NULL;
}

bool staged_commit(StagedFile *file, GError **error)
{
    if (file->stream == stdout)
        return true; /* the program checks it last of all */
    bool written = fflush(file->stream) == 0 && !ferror(file->stream);
    written &= fclose(g_steal_pointer(&file->stream)) == 0;
    if (!written || (file->temporary && rename(file->temporary, file->path) != 0))
        return cannot_write(file->path, error);
    unfinished = NULL;
    g_clear_pointer(&file->temporary, g_free);
    return true;
}

void staged_free(StagedFile *file)
{
    if (!file)
        return;
    if (file->stream && file->stream != stdout)
        fclose(file->stream);
    if (file->temporary) {
        unlink(file->temporary);
        unfinished = NULL;
    }
    g_free(file->temporary);
    g_free(file->path);
    g_free(file);
}

bool has_extension(const char *path, const char *extension)
{
    const char *dot = path ? strrchr(path, '.') : NULL;
    return dot && g_ascii_strcasecmp(dot + 1, extension) == 0;
}
