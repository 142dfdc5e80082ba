#include "pirate/sample/progress_relay.h"

#include <inttypes.h>

/* A breakpoint costs the target about this much a hit, more or less the same at every size. */
static const double BREAKPOINT_NS = 10000, MOST_BREAKPOINT_SHARE = 0.05;

void relay_names_and_marks(struct progress_relay *relay, const struct progress_counts *seen)
{
    for (; relay->points_named < seen->points; relay->points_named++)
        recording_name(relay->recording, NAME__KIND__PROGRESS, relay->points_named,
                       progress_name(relay->progress, false, relay->points_named), NULL);
    for (; relay->regions_named + 1 < seen->regions; relay->regions_named++)
        recording_name(relay->recording, NAME__KIND__REGION, relay->regions_named + 1,
                       progress_name(relay->progress, true, relay->regions_named + 1), NULL);
    for (struct progress_mark mark; progress_next_mark(relay->progress, &mark);)
        recording_mark(relay->recording, mark.monotonic_ns, mark.text);
}

void relay_progress_troubles(const struct progress_relay *relay, bool ended_well)
{
    Recording *recording = relay->recording;
    struct progress_troubles troubles = progress_troubles(relay->progress);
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
    if (troubles.unnamed_data)
        recording_notice(recording, "too-many-ranges", "Name fewer, and larger, ranges.",
                         "%" PRIu64 " calls of PIRATE_DATA found no room, and were ignored.",
                         troubles.unnamed_data);
    if (troubles.lost_marks)
        recording_notice(recording, "marks-lost", "Make fewer marks.",
                         "%" PRIu64 " marks came too fast to be recorded.", troubles.lost_marks);
}

void relay_call_troubles(Recording *recording, Calls *calls, const char *name, double cpu_ns)
{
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
