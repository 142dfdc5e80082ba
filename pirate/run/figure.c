#include "pirate/run/figure.h"

#include "pirate/figures/numbers.h"

#include <string.h>

static void show_output(Job *job, const char *run_name, const char *problem, char *output)
{
    enum { SHOWN_CHARACTERS = 400, SHOWN_RUNS = 5 };
    if (job->figures_missed++ < SHOWN_RUNS)
        recording_find_again(job->recording, FINDING_NO_FIGURE);
    size_t length = g_utf8_strlen(g_strstrip(output), -1);
    const char *end =
        g_utf8_offset_to_pointer(output, (glong)(length - MIN(length, SHOWN_CHARACTERS)));
    Finding *finding = FINDING(NO_FIGURE, run_name, problem);
    if (length)
        finding_advise(finding, "its output ended with `%s`", end);
    recording_find(job->recording, finding);
}

bool read_run_figure(Job *job, const char *run_name, PerfCtrDump *frame)
{
    g_autoptr(GError) problem = NULL;
    g_autofree char *output = capture_text(job->captures[0]),
                    *errors = capture_text(job->captures[1]);
    struct printed_number figure;
    bool matched, found = find_figure(job->figure_pattern, output, &matched, &figure, &problem),
                  in_errors = false;
    if (!matched) {
        g_clear_error(&problem);
        found = find_figure(job->figure_pattern, errors, &matched, &figure, &problem);
        in_errors = matched || !*output;
    }
    if (found && job->figures_read++ == 0)
        job->figure_is_time = figure.is_time;
    if (found && figure.is_time != job->figure_is_time)
        found = fail(&problem, "it is ambiguous, as only some runs give it a unit of time");
    else if (found && figure.is_time && job->rig->settings->work.kind == WORK_RATE)
        found = fail(&problem,
                     "the number is a time, of which less is better; use --work=time: for it");
    if (!found)
        show_output(job, run_name, problem->message, in_errors ? errors : output);
    if (found && frame) {
        FIELD_SET(frame, figure, figure.value);
        FIELD_SET(frame, figure_has_unit, figure.is_time);
    }
    return found;
}
