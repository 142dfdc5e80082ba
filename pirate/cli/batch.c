#include "pirate/cli/batch.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/staged_file.h"
#include "pirate/cli/record.h"
#include "pirate/options/parameters.h"

#include <math.h>
#include <string.h>

struct shell_job {
    struct settings settings;
    char *argv[4];
    Job *job;
};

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

static bool open_job(struct shell_job *shell, Rig *rig, const struct batch_item *item,
                     GError **error)
{
    g_autofree char *path = path_for(rig->settings->output, item->name);
    *shell = (struct shell_job){*rig->settings,
                                {"sh", "-c", fill_in(item->command, item->parameters), NULL}};
    struct settings *own = &shell->settings;
    own->setup = fill_in(own->setup, item->parameters);
    own->prepare = fill_in(own->prepare, item->parameters);
    own->cleanup = fill_in(own->cleanup, item->parameters);
    own->labels = g_ptr_array_copy(own->labels, NULL, NULL);
    for (char **parameter = item->parameters; parameter && *parameter; parameter++)
        g_ptr_array_add(own->labels, *parameter);
    if (!(shell->job = job_open(rig, own, shell->argv, path, error)))
        return false;
    shell->job->recording->tally->is_compared = true;
    return true;
}

static bool check_job(const Job *job, GError **error)
{
    if (job->error)
        return fail(error, "%s", job->error->message);
    if (job->cause == END__CAUSE__INTERRUPTED)
        return fail(error, "interrupted; the recordings so far are kept");
    return job->cause != END__CAUSE__FAILED ||
           fail(error, "`%s`: %s Nothing is compared; the recordings so far are kept.",
                job->argv[2], job_last_notice(job) ? job_last_notice(job) : "");
}

/* The first error stays. */
static void close_job(struct shell_job *shell, char **path, GError **error)
{
    if (shell->job) {
        job_close(shell->job);
        if (!*error)
            check_job(shell->job, error);
        *path = g_strdup(shell->job->recording->path);
    }
    job_free(shell->job);
    g_free(shell->argv[2]);
    g_free((char *)shell->settings.setup);
    g_free((char *)shell->settings.prepare);
    g_free((char *)shell->settings.cleanup);
    g_clear_pointer(&shell->settings.labels, g_ptr_array_unref);
}

static void tell_progress(const Job *job, size_t index, size_t count, uint64_t began_ns)
{
    double each_ns = index ? (double)(monotonic_ns() - began_ns) / (double)index
                           : (double)job->settings->sweeping_budget_ns;
    job_say(job, "measuring %zu of %zu, %s %.0f s left: %s", index + 1, count,
            index ? "about" : "perhaps", ceil(each_ns * (double)(count - index) / 1e9),
            job->argv[2]);
}

GStrv record_batch(const struct batch *batch, struct settings *settings, GError **error)
{
    settings->discard_output = true;
    if (settings->runs == RUNS_UNASKED)
        settings->runs = RUNS_AUTO;
    g_autoptr(Rig) rig = rig_plan(settings, error);
    if (!rig || !rig_start(rig, error))
        return NULL;
    g_auto(GStrv) paths = g_new0(char *, batch->count + 1);
    size_t together = batch->one_by_one ? 1 : batch->count;
    uint64_t began_ns = monotonic_ns();
    for (size_t first = 0; first < batch->count && !*error; first += together) {
        g_autofree struct shell_job *shells = g_new0(struct shell_job, together);
        g_autofree Job **jobs = g_new0(Job *, together);
        size_t opened = 0;
        for (; opened < together &&
               open_job(&shells[opened], rig, &batch->items[first + opened], error);
             opened++)
            jobs[opened] = shells[opened].job;
        if (opened == together) {
            if (batch->one_by_one)
                tell_progress(jobs[0], first, batch->count, began_ns);
            else
                announce(jobs[0]);
            drive_jobs(jobs, together, batch->question);
        }
        for (size_t i = 0; i < together; i++)
            close_job(&shells[i], &paths[first + i], error);
    }
    return *error ? NULL : g_steal_pointer(&paths);
}
