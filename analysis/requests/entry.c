#include "analysis/requests/entry.h"

#include "analysis/requests/jmeter.h"
#include "base/error.h"

#include <string.h>

static const char *text_of(const struct entry *entry, enum role role)
{
    return entry->values[role] ? entry->values[role] : "";
}

static bool is_no_request(const struct entry_reader *reader, const struct entry *entry)
{
    if (reader->chosen.tool == TOOL_K6 && strcmp(text_of(entry, ROLE_METRIC), K6_METRIC) != 0)
        return true;
    if (reader->chosen.tool == TOOL_JMETER && is_jmeter_transaction(text_of(entry, ROLE_MESSAGE)))
        return true;
    /* A message with no duration is about something else, unless it tells of a failure. */
    return (!*text_of(entry, ROLE_TIME) && !*text_of(entry, ROLE_DURATION)) ||
           (!entry->values[ROLE_DURATION] && !outcome_failed(entry->outcome));
}

static bool read_span(struct entry_reader *reader, const char *time, const char *duration,
                      struct request *request, GError **error)
{
    const double LONGEST_NS = 1e15;
    if (!read_moment(&reader->times, time, &request->start_ns, error))
        return false;
    /* With a time and a dash, a word or nothing for a duration, it was never answered. */
    if (!strpbrk(duration, G_CSET_DIGITS)) {
        request->failed = true;
        return true;
    }
    /* The last of HAProxy's timers is the whole. With a plus, it was logged before its end. */
    if (reader->chosen.tool == TOOL_HAPROXY && strchr(duration, '/') && !strchr(duration, '+'))
        duration = strrchr(duration, '/') + 1;
    if (!read_duration(&reader->times, duration, &request->duration_ns, error) ||
        request->duration_ns > LONGEST_NS)
        return false;
    if (reader->chosen.stamp == STAMP_END)
        request->start_ns -= (int64_t)request->duration_ns;
    return reader->chosen.stamp != STAMP_UNSAID ||
           fail(error,
                "the time `%s` may be when the request began or when it ended; give "
                "--request-time=start or --request-time=end",
                time);
}

enum line_kind read_entry(struct entry_reader *reader, const struct entry *entry,
                          struct request *request, GError **error)
{
    if (is_no_request(reader, entry))
        return LINE_OTHER;
    *request = (struct request){.failed = outcome_failed(entry->outcome)};
    if (!read_span(reader, text_of(entry, ROLE_TIME), text_of(entry, ROLE_DURATION), request,
                   error))
        return LINE_MALFORMED;
    if (entry->outcome.verdict == SAID_UNREADABLY && !request->failed)
        return LINE_MALFORMED;
    reader->tells_outcomes |= entry->outcome.told;
    return reader->chosen.tool == TOOL_JMETER &&
                   is_jmeter_sub_sample(reader->jmeter_threads, text_of(entry, ROLE_THREAD),
                                        text_of(entry, ROLE_LABEL), request->start_ns,
                                        request->start_ns + (int64_t)request->duration_ns)
               ? LINE_OTHER
               : LINE_REQUEST;
}
