#include "pirate/run/job.h"

#include "analysis/assess/open_questions.h"
#include "analysis/requests/join.h"
#include "analysis/requests/paths.h"
#include "base/printing.h"
#include "base/text.h"
#include "pirate/run/console.h"
#include "pirate/run/header.h"
#include "pirate/run/preloads.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

static bool check_files(const struct settings *settings, GError **error)
{
    if (settings->input && !settings->setup && !settings->prepare &&
        access(settings->input, R_OK) != 0)
        return system_error(error, "cannot read --input %s", settings->input);
    if (settings->log_folder && (g_mkdir_with_parents(settings->log_folder, 0777) != 0 ||
                                 access(settings->log_folder, W_OK) != 0))
        return system_error(error, "cannot write in --log-dir %s", settings->log_folder);
    return true;
}

static void note_shortfalls(const Job *job)
{
    const Rig *rig = job->rig;
    if (rig->settings->sampling.instructions && !rig->sampling.instructions)
        recording_find(job->recording, FINDING(SAMPLED_BY_TIME));
    g_autoptr(Findings) of_the_plan = rig_findings(rig);
    while (of_the_plan->len)
        recording_find(job->recording, g_ptr_array_steal_index(of_the_plan, 0));
    if (rig->plan.dropped)
        recording_find(job->recording, FINDING(NO_MISS_COUNTER, rig->plan.dropped));
}

static void open_sensor(Job *job)
{
    g_autoptr(GError) obstacle = NULL;
    job->sensor = rig_new_sensor(job->rig, &obstacle);
    if (obstacle)
        recording_find(job->recording, FINDING(NO_PROBE, obstacle->message));
}

Job *job_open(Rig *rig, const struct settings *settings, char *const *argv, const char *output,
              GError **error)
{
    g_autoptr(Job) job = g_new0(Job, 1);
    job->rig = rig;
    job->settings = settings;
    job->argv = argv;
    job->schedule = (struct schedule){&rig->conditions, &rig->sampling, rig->random,
                                      rig->sampling.settle_ns, &settings->logs};
    if (work_is_figure(settings->work.kind))
        job->figure_pattern = figure_pattern(settings->work.name, NULL);
    if (!check_files(settings, error))
        return NULL;
    if (argv && !(job->preloads = find_preloads(settings, argv[0], error)))
        return NULL;

    PerfHeader *header = header_new(rig, settings, argv);
    if (check_output_is_no_log(&rig->settings->logs, output, error))
        job->recording = recording_open(output, header, error);
    message_free(header);
    if (!job->recording)
        return NULL;
    job->relay = (struct progress_relay){progress_new(), job->recording};
    job->symbols = symbols_new();
    if (settings->functions)
        job->functions = function_samples_new(job->symbols, job->recording);
    if (settings->allocations)
        job->sites = sites_new(job->symbols, job->recording);
    if (argv)
        job->input = input_watch();
    if (settings->probe != PROBE_OFF)
        open_sensor(job);
    note_shortfalls(job);
    return g_steal_pointer(&job);
}

bool job_read_pipe(const Job *job)
{
    const char *path = job->rig->settings->input;
    struct stat status;
    return (job->input && input_pipe_was_read(job->input)) ||
           (path && stat(path, &status) == 0 && S_ISFIFO(status.st_mode));
}

/* The others may take turns only while each has its slowdown. A tail needs all of its requests. */
static struct condition deciding_size(const Job *job, const Assessment *so_far)
{
    const struct point *between = point_in_between(so_far);
    bool starved = job->rig->settings->logs.count > 0;
    EACH_POINT (point, so_far->curve)
        starved |= point->fault == FINDING_FEW_SAMPLES;
    return between && !starved ? between->condition : cache_taken(0);
}

void job_steer(Job *job, const Assessment *so_far)
{
    const struct settings *settings = job->rig->settings;
    if (!job->is_alone)
        return;
    job->schedule.deciding = deciding_size(job, so_far);
    if (cause_needs_bandits(so_far) && leaves_the_choice(settings) && settings->logs.count == 0)
        rig_add_bandits(job->rig);
    progress_answer(so_far->usable ? so_far->opening[COST_LINE] : NULL);
}

bool job_awaits_bandits(const Job *job, const Assessment *so_far)
{
    const struct conditions *conditions = &job->rig->conditions;
    bool joined = false;
    for (size_t i = 0; i < conditions->count; i++)
        joined |=
            conditions->at[i].kind == PRESSURE_BANDWIDTH && !is_quiet_baseline(conditions->at[i]);
    return job->is_alone && joined && cause_needs_bandits(so_far);
}

struct waiter job_waiter(const Job *job, Target *target)
{
    return (struct waiter){&job->rig->signals, job->recording, target, UINT64_MAX};
}

void job_stop(Job *job, End__Cause cause, int status)
{
    if (job->stopped && job->cause != END__CAUSE__FINISHED)
        return;
    job->stopped = true;
    job->cause = cause;
    job->status = status;
}

void job_fail(Job *job, GError *error, int status)
{
    job_stop(job, END__CAUSE__FAILED, status);
    if (job->error)
        g_error_free(error);
    else
        job->error = error;
}

const char *job_last_notice(const Job *job)
{
    const GPtrArray *notices = job->recording->tally->notices;
    return notices->len ? ((const Notice *)notices->pdata[notices->len - 1])->text : NULL;
}

static void put_requests(Requests *part, void *recording)
{
    recording_note(recording)->requests = part;
    recording_put(recording);
}

/* The recording then needs the log no more. */
static void store_requests(Job *job)
{
    const char *path = job->recording->path;
    GError *error = NULL;
    g_autoptr(Reader) reader =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? reader_open(path, &error) : NULL;
    g_autoptr(Joined) joined =
        reader ? find_requests(reader, &job->rig->settings->logs, &error) : NULL;
    if (joined) {
        joined_store(joined, put_requests, job->recording);
        return;
    }
    recording_find(job->recording,
                   FINDING(NO_REQUESTS, error ? error->message : "the recording is no plain file"));
    if (error && !job->error) {
        job->error = error;
        job->status = job->status ? job->status : EXIT_OWN_ERROR;
    } else {
        g_clear_error(&error);
    }
}

void job_close(Job *job)
{
    if (job->rig->settings->logs.count > 0 && job->recording->tally->measurements)
        store_requests(job);
    if (job->functions && !job->rig->signals.interrupted)
        function_samples_finish(job->functions);
    if (job->sites)
        sites_finish(job->sites);
    End end = END__INIT;
    FIELD_SET(&end, cause, job->cause);
    FIELD_SET(&end, status, job->status);
    recording_note(job->recording)->end = &end;
    recording_put(job->recording);
    recording_close(job->recording);
    if (!job->recording->write_error)
        return;
    GError *error = NULL;
    fail(&error, "%s; the file keeps the frames up to there, so make room or choose another -o",
         job->recording->write_error->message);
    job_fail(job, error, EXIT_OWN_ERROR);
    job->status = EXIT_OWN_ERROR;
}

void job_free(Job *job)
{
    if (!job)
        return;
    target_free(job->service);
    capture_free(job->captures[0]);
    capture_free(job->captures[1]);
    g_clear_pointer(&job->figure_pattern, g_regex_unref);
    sensor_free(job->sensor);
    input_free(job->input);
    sites_free(job->sites);
    function_samples_free(job->functions);
    symbols_free(job->symbols);
    progress_free(job->relay.progress);
    recording_free(job->recording);
    g_clear_error(&job->error);
    g_free(job->preloads);
    g_free(job);
}

void job_say(const Job *job, const char *format, ...)
{
    if (job->rig->settings->quiet)
        return;
    DECLARE_FORMATTED(text, format);
    progress_bar_clear();
    print_paragraph(stderr, false, TONE_PLAIN, "pirate: ", text);
}
