#include "pirate/run/launching.h"

#include "pirate/run/figure.h"
#include "target/include/pirate.h"
#include "target/process/streams.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

static bool open_run_logs(const Job *job, struct launch *launch, GError **error)
{
    g_autofree char *stem = g_path_get_basename(job->recording->path);
    if (g_str_has_suffix(stem, ".pb"))
        *strrchr(stem, '.') = '\0';
    g_autofree char *name = g_strdup_printf("%s-run-%03u", stem, job->runs);
    return open_logs(launch, job->rig->settings->log_folder, name, error);
}

static bool open_streams(const Job *job, struct launch *launch, GError **error)
{
    const struct settings *settings = job->rig->settings;
    if (job->input)
        input_rewind(job->input);
    if (settings->input && !open_stream(launch, STDIN_FILENO, settings->input, error))
        return false;
    if (settings->log_folder)
        return open_run_logs(job, launch, error);
    return (job->runs == 1 && !settings->discard_output) ||
           open_stream(launch, STDOUT_FILENO, "/dev/null", error);
}

/* Puts a capture between the command and where each stream would have gone. */
static bool capture_streams(Job *job, struct launch *launch, GError **error)
{
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++) {
        Capture **capture = &job->captures[stream - STDOUT_FILENO];
        int onward_fd = launch->streams[stream] >= 0 ? launch->streams[stream]
                                                     : fcntl(stream, F_DUPFD_CLOEXEC, 3);
        capture_free(*capture);
        *capture = capture_open(onward_fd, error);
        launch->streams[stream] = *capture ? fcntl(capture_fd(*capture), F_DUPFD_CLOEXEC, 3) : -1;
        if (launch->streams[stream] < 0)
            return *capture && system_error(error, "cannot keep the command's output");
    }
    return true;
}

static char **sampled_environment(const Job *job, GError **error)
{
    const char *progress_path = progress_create_file(job->relay.progress, error);
    if (!progress_path)
        return NULL;
    char **environment =
        g_environ_setenv(g_get_environ(), PIRATE_FILE_VARIABLE, progress_path, true);
    if (!job->coz_library)
        return environment;
    g_autofree char *preloads = g_strjoin(":", job->coz_library, getenv("LD_PRELOAD"), NULL);
    return g_environ_setenv(environment, "LD_PRELOAD", preloads, true);
}

static struct launch plain_launch(const Job *job, char *const *argv)
{
    struct launch launch = rig_launch(job->rig);
    launch.argv = argv;
    launch.adopts = true;
    return launch;
}

static Target *launch_and_close(const Job *job, struct launch *launch, bool ready, GError **error)
{
    Target *target = ready ? target_launch(launch, job->rig->guardian, error) : NULL;
    close_streams(launch);
    return target;
}

Target *launch_command(Job *job, bool sampled, GError **error)
{
    struct launch launch = plain_launch(job, job->argv);
    g_auto(GStrv) environment = sampled ? sampled_environment(job, error) : g_get_environ();
    launch.environment = environment;
    launch.cpus = &job->rig->placement.target;
    bool ready = environment && open_streams(job, &launch, error) &&
                 (!sampled || !job_reads_output(job) || capture_streams(job, &launch, error));
    return launch_and_close(job, &launch, ready, error);
}

bool run_hook(Job *job, const char *option, const char *command, const char *when)
{
    if (!command)
        return true;
    /* It must neither eat the target's input nor write into its output. */
    GError *error = NULL;
    struct launch launch = plain_launch(job, (char *[]){"/bin/sh", "-c", (char *)command, NULL});
    launch.streams[STDOUT_FILENO] = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3);
    g_autoptr(Target) hook = launch_and_close(
        job, &launch, open_stream(&launch, STDIN_FILENO, "/dev/null", &error), &error);
    if (!hook) {
        job_fail(job, error, EXIT_OWN_ERROR);
        return false;
    }
    target_release(hook);
    struct waiter waiter = job_waiter(job, hook);
    waiter_until_ended(&waiter, UINT64_MAX);
    if (hook->outcome.status == 0)
        return true;
    int signal = job->rig->signals.interrupted;
    if (signal) {
        waiter_end_tree(&waiter, SIGTERM);
        job_stop(job, END__CAUSE__INTERRUPTED, 128 + signal);
        return false;
    }
    recording_notice(job->recording, "hook-failed", "What was measured before it is kept.",
                     "%s failed with status %d %s.", option, hook->outcome.status, when);
    fail(&error, "%s `%s` failed with status %d %s", option, command, hook->outcome.status, when);
    job_fail(job, error, EXIT_OWN_ERROR);
    return false;
}
