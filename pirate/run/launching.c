#include "pirate/run/launching.h"

#include "pirate/run/figure.h"
#include "target/include/pirate.h"
#include "target/process/streams.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>

static bool open_job_logs(const Job *job, const char *part, struct launch *launch, GError **error)
{
    g_autofree char *stem = g_path_get_basename(job->recording->path);
    if (g_str_has_suffix(stem, ".pb"))
        *strrchr(stem, '.') = '\0';
    g_autofree char *name = g_strdup_printf("%s-%s", stem, part);
    return open_logs(launch, job->rig->settings->log_folder, name, error);
}

static bool open_streams(const Job *job, struct launch *launch, GError **error)
{
    const struct settings *settings = job->rig->settings;
    if (job->input)
        input_rewind(job->input);
    if (settings->input && !open_stream(launch, STDIN_FILENO, settings->input, error))
        return false;
    g_autofree char *part = g_strdup_printf("run-%03u", job->runs);
    if (settings->log_folder)
        return open_job_logs(job, part, launch, error);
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

static char **sampled_environment(const Job *job, struct launch *launch, GError **error)
{
    const char *progress_path = progress_create_file(job->relay.progress, error);
    if (!progress_path)
        return NULL;
    char **environment =
        g_environ_setenv(g_get_environ(), PIRATE_FILE_VARIABLE, progress_path, true);
    launch->inherited_fd = progress_fd(job->relay.progress);
    g_autofree char *inherited = g_strdup_printf("/proc/self/fd/%d", launch->inherited_fd);
    environment = g_environ_setenv(environment, PIRATE_INHERITED_VARIABLE, inherited, true);
    if (!*job->preloads)
        return environment;
    /* AddressSanitizer insists on coming first, in case malloc is replaced. We pass calls on. */
    g_autofree char *sanitizer =
        g_strjoin(":", "verify_asan_link_order=0", getenv("ASAN_OPTIONS"), NULL);
    environment = g_environ_setenv(environment, "ASAN_OPTIONS", sanitizer, true);
    g_autofree char *preloads = g_strjoin(":", job->preloads, getenv("LD_PRELOAD"), NULL);
    return g_environ_setenv(environment, "LD_PRELOAD", preloads, true);
}

static struct launch plain_launch(const Job *job, char *const *argv)
{
    struct launch launch = rig_launch(job->rig);
    launch.argv = argv;
    launch.adopts = !job->service;
    return launch;
}

static Target *launch_and_close(const Job *job, struct launch *launch, bool ready, GError **error)
{
    Target *target = ready ? target_launch(launch, job->rig->restorer, error) : NULL;
    close_streams(launch);
    return target;
}

Target *attach_to_process(Job *job, GError **error)
{
    /* Counters take a file each, for each of its threads. */
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    const Rig *rig = job->rig;
    progress_find_file(job->relay.progress, rig->settings->pid);
    return target_attach(rig->settings->pid, &rig->placement.target, rig->restorer, error);
}

Target *launch_command(Job *job, bool sampled, GError **error)
{
    struct launch launch = plain_launch(job, job->argv);
    g_auto(GStrv) environment =
        sampled ? sampled_environment(job, &launch, error) : g_get_environ();
    launch.environment = environment;
    launch.cpus = &job->rig->placement.target;
    bool ready = environment && open_streams(job, &launch, error) &&
                 (!sampled || !job->figure_pattern || capture_streams(job, &launch, error));
    return launch_and_close(job, &launch, ready, error);
}

Target *launch_service(Job *job, GError **error)
{
    struct launch launch = plain_launch(job, job->argv);
    g_auto(GStrv) environment = sampled_environment(job, &launch, error);
    launch.environment = environment;
    launch.cpus = &job->rig->placement.target;
    bool ready = environment &&
                 (!job->rig->settings->log_folder || open_job_logs(job, "service", &launch, error));
    return launch_and_close(job, &launch, ready, error);
}

SideCommand *launch_client(Job *job, bool sampled, GError **error)
{
    const Rig *rig = job->rig;
    struct launch launch = rig_launch(rig);
    launch.cpus = &rig->placement.client;
    /* k6 would write its CSV in whole seconds. */
    g_auto(GStrv) environment = g_get_environ();
    if (rig->settings->logs.count > 0)
        environment = g_environ_setenv(environment, "K6_CSV_TIME_FORMAT", "unix_micro", false);
    launch.environment = environment;
    /* It is not in the terminal's process group, so it could not read from there. */
    bool ready = (rig->settings->input || open_stream(&launch, STDIN_FILENO, "/dev/null", error)) &&
                 open_streams(job, &launch, error) &&
                 (!sampled || !job->figure_pattern || capture_streams(job, &launch, error));
    SideCommand *client =
        ready ? side_command_start(rig->settings->client, launch, false, rig->restorer, error)
              : NULL;
    close_streams(&launch);
    return client;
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
    recording_find(job->recording, FINDING(HOOK_FAILED, option, hook->outcome.status, when));
    fail(&error, "%s `%s` failed with status %d %s", option, command, hook->outcome.status, when);
    job_fail(job, error, EXIT_OWN_ERROR);
    return false;
}

bool release_command(Job *job, Target *target)
{
    int cause = target->launched ? target_release(target) : 0;
    GError *error = NULL;
    if (cause == 0)
        return true;
    struct waiter waiter = job_waiter(job, target);
    waiter_until_ended(&waiter, UINT64_MAX);
    fail(&error, "cannot run %s: %s; check the file and its interpreter", job->argv[0],
         g_strerror(cause));
    job_fail(job, error, cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
    return false;
}
