#include "analysis/staged_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_recording(const char *path)
{
    char magic[STREAM_MAGIC_BYTES];
    FILE *file = fopen(path, "re");
    bool found = file && fread(magic, sizeof magic, 1, file) == 1 &&
                 !memcmp(magic, STREAM_MAGIC, sizeof magic);
    if (file)
        fclose(file);
    return found;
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
    bool exists = stat(path, &status) == 0, special = exists && !S_ISREG(status.st_mode);
    if (exists && !special && is_recording(path)) {
        fail(error, "%s is a recording, and would be lost; choose another name", path);
        return NULL;
    }
    g_autofree char *real = exists && !special ? realpath(path, NULL) : NULL;
    file->path = g_strdup(real ? real : path);
    file->stream = special ? fopen(path, "we") : open_temporary(file, exists ? &status : NULL);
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
    g_clear_pointer(&file->temporary, g_free);
    return true;
}

void staged_free(StagedFile *file)
{
    if (!file)
        return;
    if (file->stream && file->stream != stdout)
        fclose(file->stream);
    if (file->temporary)
        unlink(file->temporary);
    g_free(file->temporary);
    g_free(file->path);
    g_free(file);
}

bool has_extension(const char *path, const char *extension)
{
    const char *dot = path ? strrchr(path, '.') : NULL;
    return dot && g_ascii_strcasecmp(dot + 1, extension) == 0;
}
