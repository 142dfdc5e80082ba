#include "pirate/cli/shell_jobs.h"

#include "base/error.h"
#include "base/staged_file.h"

#include <string.h>

static char *path_for(const char *output, const char *name)
{
    if (!output)
        return g_strconcat(name, ".pb", NULL);
    if (g_str_has_suffix(output, "/"))
        g_mkdir_with_parents(output, 0777);
    if (g_file_test(output, G_FILE_TEST_IS_DIR) || g_str_has_suffix(output, "/"))
        return g_strconcat(output, g_str_has_suffix(output, "/") ? "" : "/", name, ".pb", NULL);
    int stem = (int)(strlen(output) - (has_extension(output, "pb") ? strlen(".pb") : 0));
    return g_strdup_printf("%.*s-%s.pb", stem, output, name);
}

bool shell_job_open(struct shell_job *job, Rig *rig, char *command, const char *name,
                    GError **error)
{
    g_autofree char *path = path_for(rig->settings->output, name);
    *job = (struct shell_job){{"sh", "-c", command, NULL}};
    return (job->job = job_open(rig, job->argv, path, error)) != NULL;
}

static bool check_job(const Job *job, const char *command, GError **error)
{
    if (job->error)
        return fail(error, "%s", job->error->message);
    if (job->cause == END__CAUSE__INTERRUPTED)
        return fail(error, "interrupted; the recordings so far are kept");
    return job->cause != END__CAUSE__FAILED ||
           fail(error, "`%s`: %s Nothing is compared; the recordings so far are kept.", command,
                job_last_notice(job) ? job_last_notice(job) : "");
}

bool shell_job_close(struct shell_job *job, GError **error)
{
    if (!job->job)
        return false;
    job_close(job->job);
    bool well = !*error && check_job(job->job, job->argv[2], error);
    job->path = g_strdup(job->job->recording->path);
    g_clear_pointer(&job->job, job_free);
    return well;
}
