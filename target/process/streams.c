#include "target/process/streams.h"

#include "base/error.h"
#include "base/small_file.h"

#include <fcntl.h>
#include <unistd.h>

bool open_stream(struct launch *launch, int stream, const char *path, GError **error)
{
    int mode = stream == STDIN_FILENO ? O_RDONLY : O_WRONLY | O_CREAT | O_TRUNC;
    launch->streams[stream] = open(path, mode | O_CLOEXEC, 0666);
    return launch->streams[stream] >= 0 || system_error(error, "cannot open %s", path);
}

bool open_logs(struct launch *launch, const char *folder, const char *name, GError **error)
{
    if (folder && g_mkdir_with_parents(folder, 0777) != 0)
        return system_error(error, "cannot write in --log-dir %s", folder);
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++) {
        g_autofree char *path = folder ? g_strdup_printf("%s/%s.%s", folder, name,
                                                         stream == STDOUT_FILENO ? "out" : "err")
                                       : g_strdup("/dev/null");
        if (!open_stream(launch, stream, path, error))
            return false;
    }
    return true;
}

void close_streams(struct launch *launch)
{
    for (size_t stream = 0; stream < G_N_ELEMENTS(launch->streams); stream++)
        close_kept_file(&launch->streams[stream]);
}
