#include "analysis/samples/work.h"
#include "analysis/probes/changes.h"
#include "analysis/probes/touches.h"

#include <math.h>
#include <string.h>

enum argument { NO_NAME, OPTIONAL_NAME, NEEDS_NAME };

static const struct {
    const char *keyword, *unit, *description;
    enum argument argument;
} KINDS[WORK_COUNT + 1] = {
    [WORK_INSTRUCTIONS] = {"instructions", "instruction", "retired instructions", NO_NAME},
    [WORK_PROGRESS] = {"progress", "progress point", "progress points", OPTIONAL_NAME},
    [WORK_REGION] = {"region", "pass", "passes through regions", NO_NAME},
    [WORK_READ] = {"io", "byte", "bytes read", NO_NAME},
    [WORK_WRITTEN] = {"io", "byte", "bytes written", NO_NAME},
    [WORK_FUNCTION] = {"function", "call", "calls of a function", NEEDS_NAME},
    [WORK_EVENT] = {"event", "event", "counts of an event", NEEDS_NAME},
    [WORK_SOCKET] = {"socket", "byte", "bytes received from clients", NO_NAME},
    [WORK_REQUESTS] = {"requests", "request", "requests", NO_NAME},
    [WORK_PACE] = {"pace", "CPU second at the baseline", "pace through memory", NO_NAME},
    [WORK_CHANGES] = {"pace", "CPU second at the baseline", "pace of changes to memory", NO_NAME},
    [WORK_FAULTS] = {"faults", "page fault", "page faults", NO_NAME},
    [WORK_RUN] = {"run", "run", "whole runs", NO_NAME},
    [WORK_RATE] = {"rate", "unit", "the rate that it printed", NEEDS_NAME},
    [WORK_TIME] = {"time", "unit", "the time that it printed", NEEDS_NAME},
    [WORK_AUTO] = {"auto", "unit", "no work", NO_NAME},
};

GRegex *figure_pattern(const char *text, GError **error)
{
    g_autoptr(GError) problem = NULL;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GRegex *pattern = g_regex_new(valid, G_REGEX_MULTILINE | G_REGEX_NEWLINE_ANYCRLF, 0, &problem);
    if (!pattern)
        fail(error, "--work: %s; write it as in --work='rate:([0-9.,]+) ops/s'", problem->message);
    return pattern;
}

bool work_parse(const char *text, struct work_request *request, GError **error)
{
    size_t length = strcspn(text, ":");
    const char *name = text[length] && text[length + 1] ? text + length + 1 : NULL;
    for (enum work kind = 0; kind <= WORK_AUTO; kind++) {
        const char *keyword = KINDS[kind].keyword;
        if (strlen(keyword) != length || g_ascii_strncasecmp(text, keyword, length) != 0)
            continue;
        if (!name && work_is_figure(kind))
            return fail(error, "--work=%s needs a pattern, as in --work='%s:Result: ([0-9.,]+)'",
                        keyword, keyword);
        if (!name && KINDS[kind].argument == NEEDS_NAME)
            return fail(error, "--work=%s needs a name, as in --work=%s:NAME", keyword, keyword);
        if (name && KINDS[kind].argument == NO_NAME)
            return fail(error, "--work=%s takes no name; leave out `:%s`", keyword, name);
        g_autoptr(GRegex) pattern = work_is_figure(kind) ? figure_pattern(name, error) : NULL;
        *request = (struct work_request){kind, name};
        return pattern || !work_is_figure(kind);
    }
    return fail(error, "unknown kind of work `%s`; use " WORK_CHOICES, text);
}

const char *work_keyword(enum work kind)
{
    return KINDS[kind].keyword;
}

const char *work_unit(enum work kind)
{
    return KINDS[kind].unit;
}

const char *work_description(enum work kind)
{
    return KINDS[kind].description;
}

static double element(const uint64_t *values, size_t count, int id)
{
    return (size_t)id < count ? (double)values[id] : 0;
}

static double counter(const PerfCtrDump *frame, int index)
{
    return sample_counted(frame->t_sample, index) ? (double)frame->t_sample->ctr[index] : NAN;
}

/* The clock of a region runs on while the clock test has the CPU. */
static double time_inside_ns(const PerfCtrDump *frame, int region)
{
    return element(frame->region_ns, frame->n_region_ns, region) * (1 - cpu_taken_share(frame));
}

/* Time inside a region is wall time, so it may include sleep; CPU time bounds it. */
static double share_inside(const struct work_scope *scope, const PerfCtrDump *frame)
{
    if (scope->region == WHOLE_PROGRAM)
        return 1;
    double inside_ns = time_inside_ns(frame, scope->region);
    return frame->cpu_ns ? fmin(1, inside_ns / (double)frame->cpu_ns) : 0;
}

bool waited_in_regions(const PerfCtrDump *frame)
{
    const double CLEARLY_MORE = 1.2;
    return time_inside_ns(frame, ANY_REGION) > CLEARLY_MORE * (double)frame->cpu_ns;
}

double window_cost(const struct work_scope *scope, const PerfCtrDump *frame)
{
    int cycles = scope->roles.target[ROLE__CYCLES];
    return (double)(cycles >= 0 ? frame->t_sample->ctr[cycles] : frame->cpu_ns);
}

double sample_cost(const struct work_scope *scope, const PerfCtrDump *frame)
{
    return window_cost(scope, frame) * share_inside(scope, frame);
}

double sample_cost_for(const struct work_scope *scope, const PerfCtrDump *frame, enum work kind)
{
    if (!work_is_figure(kind))
        return sample_cost(scope, frame);
    return !frame_has_figure(frame) ? 0 : kind == WORK_RATE ? 1 / frame->figure : frame->figure;
}

static double progress(const struct work_scope *scope, const PerfCtrDump *frame)
{
    if (scope->progress != ALL_PROGRESS)
        return element(frame->progress, frame->n_progress, scope->progress);
    double sum = 0;
    for (size_t i = 0; i < frame->n_progress; i++)
        sum += (double)frame->progress[i];
    return sum;
}

/* It falls as the program slows, though less than in proportion; see stretch_to_pace. */
static double touched_for_so_long(const PerfCtrDump *frame)
{
    if (!frame->probes)
        return NAN;
    struct touch_sums sums = touches_of(frame);
    return sums.elapsed_ns * footprint_bytes(&sums, PACE_SPAN);
}

static double changed_for_so_long(const PerfCtrDump *frame)
{
    struct change_sums sums = changes_of(frame);
    return sums.elapsed_ns > 0 ? changed_bytes(&sums) : NAN;
}

double sample_work(const struct work_scope *scope, const PerfCtrDump *frame, enum work kind)
{
    if (kind == WORK_RUN)
        return 1;
    if (work_is_figure(kind))
        return frame_has_figure(frame) ? 1 : NAN;
    if (kind == WORK_REGION)
        return scope->region == WHOLE_PROGRAM
                   ? NAN
                   : element(frame->region_ends, frame->n_region_ends, scope->region);
    if (kind == WORK_PROGRESS && scope->region <= ANY_REGION)
        return frame->n_progress ? progress(scope, frame) : NAN;

    /* The rest is counted for the whole window, which must then lie inside the region. */
    const double NEARLY_ALL = 0.95;
    if (share_inside(scope, frame) < NEARLY_ALL)
        return NAN;
    switch (kind) {
    case WORK_INSTRUCTIONS:
        return counter(frame, scope->roles.target[ROLE__INSTRUCTIONS]);
    case WORK_PROGRESS:
        return progress(scope, frame);
    case WORK_READ:
        return frame->has_read_bytes ? (double)frame->read_bytes : NAN;
    case WORK_WRITTEN:
        return frame->has_written_bytes ? (double)frame->written_bytes : NAN;
    case WORK_SOCKET:
        return frame->has_socket_bytes ? (double)frame->socket_bytes : NAN;
    case WORK_REQUESTS:
        return frame->has_requests_ended ? (double)frame->requests_ended : NAN;
    case WORK_PACE:
        return touched_for_so_long(frame);
    case WORK_CHANGES:
        return changed_for_so_long(frame);
    case WORK_FAULTS:
        return frame->has_page_faults ? (double)frame->page_faults : NAN;
    case WORK_FUNCTION:
        return frame->has_calls ? (double)frame->calls : NAN;
    default:
        return counter(frame, scope->roles.work_event);
    }
}

void work_census_add(struct work_census *census, enum work kind, double work)
{
    if (shows_work(kind, work)) {
        if (census->with_work++ == 0)
            census->first = census->samples;
        census->last = census->samples;
        census->roughness +=
            census->previous > 0 ? fabs(work - census->previous) / (work + census->previous) : 0;
        census->previous = work;
    } else {
        census->roughness += 1;
    }
    census->samples++;
}

/* Work that comes less often than samples tells only of the code just around it. Work that the
 * user marked may cover one part of the run; work that we infer must cover most of it. */
bool work_is_steady(const struct work_census *census, enum work kind)
{
    const double MOST = 0.7, HALF = 0.5, FEWEST_SAMPLES = 10;
    double with_work = (double)census->with_work;
    if (work_is_io(kind) || kind == WORK_INSTRUCTIONS || kind == WORK_SOCKET ||
        work_is_pace(kind) || kind == WORK_FAULTS)
        return with_work > 0 && with_work >= MOST * (double)census->samples;
    return with_work >= MIN(FEWEST_SAMPLES, (double)census->samples) && with_work > 0 &&
           with_work >= HALF * (double)(census->last - census->first + 1);
}
