#include "pirate/sample/progress_relay.h"

#include <inttypes.h>

/* A breakpoint costs the target about this much a hit, more or less the same at every size. */
static const double BREAKPOINT_NS = 10000, MOST_BREAKPOINT_SHARE = 0.05;

void pass_on_names_and_marks(Job *job, const struct progress_counts *seen)
{
    for (; job->points_named < seen->points; job->points_named++)
        recording_name(job->recording, NAME__KIND__PROGRESS, job->points_named,
                       progress_name(job->progress, false, job->points_named), NULL);
    for (; job->regions_named < seen->regions; job->regions_named++)
        recording_name(job->recording, NAME__KIND__REGION, job->regions_named,
                       progress_name(job->progress, true, job->regions_named), NULL);
    for (struct progress_mark mark; progress_next_mark(job->progress, &mark);)
        recording_mark(job->recording, mark.monotonic_ns, mark.text);
}

void report_progress_troubles(const Job *job, bool ended_well)
{
    Recording *recording = job->recording;
    struct progress_troubles troubles = progress_troubles(job->progress);
    if (troubles.damaged)
        recording_notice(recording, "progress-damaged", "Look for a stray write in the target.",
                         "The target damaged the progress file, which was ignored from then on.");
    if (troubles.out_of_slots)
        recording_notice(recording, "too-many-names", "Use fewer names.",
                         "Progress points and regions past the first %d were ignored.",
                         PROGRESS_IDS);
    if (troubles.unbalanced_ends)
        recording_notice(recording, "unbalanced-end", "They were ignored.",
                         "Ends of a region that their thread had not begun: %" PRIu64 ".",
                         troubles.unbalanced_ends);
    if (troubles.open_regions && ended_well)
        recording_notice(recording, "open-region", "Time counted as inside it to the end.",
                         "A region was begun and never ended.");
    if (troubles.lost_marks)
        recording_notice(recording, "marks-lost", "Make fewer marks.",
                         "%" PRIu64 " marks came too fast to be recorded.", troubles.lost_marks);
}

void report_call_troubles(const Job *job, Calls *calls, double cpu_ns)
{
    Recording *recording = job->recording;
    const char *name = job->rig->settings->work.name;
    double calls_per_s = (double)calls_read(calls) / cpu_ns * 1e9;
    if (!calls_found(calls))
        recording_notice(recording, "no-such-function",
                         "Give it as `nm` or `nm -D` shows it; an inlined function has no symbol.",
                         "Neither the target nor its libraries have a function named %s.", name);
    else if (calls_per_s * BREAKPOINT_NS / 1e9 > MOST_BREAKPOINT_SHARE)
        recording_notice(recording, "calls-too-frequent",
                         "Counting them takes time, which understates the slowdown. Choose a "
                         "function that is called a few thousand times a second at most.",
                         "%s was called %.0f times a second.", name, calls_per_s);
}
