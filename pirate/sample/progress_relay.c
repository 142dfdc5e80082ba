#include "pirate/sample/progress_relay.h"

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
        recording_find(recording, FINDING(PROGRESS_DAMAGED));
    if (troubles.out_of_slots)
        recording_find(recording, FINDING(TOO_MANY_NAMES, PROGRESS_IDS));
    if (troubles.unbalanced_ends)
        recording_find(recording, FINDING(UNBALANCED_END, troubles.unbalanced_ends));
    if (troubles.open_regions && ended_well)
        recording_find(recording, FINDING(OPEN_REGION));
    if (troubles.unnamed_data)
        recording_find(recording, FINDING(TOO_MANY_RANGES, troubles.unnamed_data));
    if (troubles.lost_marks)
        recording_find(recording, FINDING(MARKS_TOO_FAST, troubles.lost_marks));
}

void relay_call_troubles(Recording *recording, Calls *calls, const char *name, double cpu_ns)
{
    double calls_per_s = (double)calls_read(calls) / cpu_ns * 1e9;
    if (!calls_found(calls))
        recording_find(recording, FINDING(NO_SUCH_FUNCTION, name));
    else if (calls_per_s * BREAKPOINT_NS / 1e9 > MOST_BREAKPOINT_SHARE)
        recording_find(recording, FINDING(CALLS_TOO_FREQUENT, name, calls_per_s));
}
