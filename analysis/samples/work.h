/* Sources of work, and the cost and work that one sample gives by each. */
#pragma once

#include "analysis/samples/counters.h"

enum work {
    WORK_INSTRUCTIONS,
    WORK_PROGRESS,
    WORK_REGION,
    WORK_READ, /* --work=io takes the steadier of these two */
    WORK_WRITTEN,
    WORK_FUNCTION,
    WORK_EVENT,
    WORK_SOCKET,
    WORK_REQUESTS,
    WORK_PACE,
    WORK_CHANGES, /* pace, by the lines that it changes and not those that it touches */
    WORK_FAULTS,
    WORK_RUN,  /* from here on, each comes from whole runs */
    WORK_RATE, /* the program's own figure */
    WORK_TIME,
    WORK_COUNT,
    WORK_AUTO = WORK_COUNT, /* as a request */
    WORK_NONE = WORK_COUNT, /* as a result */
};

struct work_request {
    enum work kind;
    const char *name; /* of the progress point, function or event, or the figure's pattern; points
                         into the parsed text */
};

#define WORK_CHOICES                                                                               \
    "auto, instructions, progress[:NAME], region, io, socket, requests, pace, faults, run, "       \
    "rate:REGEX, time:REGEX, function:SYMBOL or event:NAME"

/* Parses the argument of --work. */
bool work_parse(const char *text, struct work_request *request, GError **error);

/* The pattern of --work=rate: or --work=time:, ready for use. */
GRegex *figure_pattern(const char *text, GError **error);

const char *work_keyword(enum work kind);     /* "io" */
const char *work_unit(enum work kind);        /* "byte" */
const char *work_description(enum work kind); /* "bytes read" */

/* Reading the input and writing the result move bytes over this many times as fast as the job. */
#define START_UP_IO_FACTOR 20

static inline bool work_is_io(enum work kind)
{
    return kind == WORK_READ || kind == WORK_WRITTEN;
}

/* It has no unit that can be counted, or that two programs share. */
static inline bool work_is_pace(enum work kind)
{
    return kind == WORK_PACE || kind == WORK_CHANGES;
}

static inline bool work_is_whole(enum work kind)
{
    return kind >= WORK_RUN && kind < WORK_COUNT;
}

static inline bool work_is_figure(enum work kind)
{
    return kind == WORK_RATE || kind == WORK_TIME;
}

static inline bool work_is_alike(enum work a, enum work b)
{
    return a == b || (work_is_io(a) && work_is_io(b));
}

enum { WHOLE_PROGRAM = -1, ANY_REGION = 0, ALL_PROGRESS = -1, UNSEEN_NAME = MAX_NAMES + 1 };

/* Where a recording keeps its cost and work. */
struct work_scope {
    struct counter_roles roles;
    int region;   /* an id, ANY_REGION or WHOLE_PROGRAM */
    int progress; /* an id or ALL_PROGRESS */
};

static inline bool cost_is_cycles(const struct work_scope *scope)
{
    return scope->roles.target[ROLE__CYCLES] >= 0;
}

static inline double cpu_taken_share(const PerfCtrDump *frame)
{
    return frame->cpu_taken_ns < frame->elapsed_ns
               ? (double)frame->cpu_taken_ns / (double)frame->elapsed_ns
               : 0;
}

/* Within a range that no sum of them can leave. */
static inline bool frame_has_figure(const PerfCtrDump *frame)
{
    return frame->figure > 1e-100 && frame->figure < 1e100;
}

/* Cycles where they are counted, else CPU nanoseconds, of the whole window. */
double window_cost(const struct work_scope *scope, const PerfCtrDump *frame);

/* The part of that inside the scope's region. */
double sample_cost(const struct work_scope *scope, const PerfCtrDump *frame);

/* What goes with that kind of work: the same or, for a figure, what grows as the program slows. */
double sample_cost_for(const struct work_scope *scope, const PerfCtrDump *frame, enum work kind);

/* NAN when the sample does not have this kind of work for the scope. */
double sample_work(const struct work_scope *scope, const PerfCtrDump *frame, enum work kind);

/* Pace counts chance hits, so a sample that had none was still measured. */
static inline bool shows_work(enum work kind, double work)
{
    return work > 0 || (kind == WORK_PACE && work == 0);
}

/* How steadily one source has given work. */
struct work_census {
    uint64_t samples, with_work;
    uint64_t first, last;       /* the samples at which work began and ended */
    double previous, roughness; /* the second sums the relative steps from sample to sample */
};
void work_census_add(struct work_census *census, enum work kind, double work);
bool work_is_steady(const struct work_census *census, enum work kind);

/* Whether threads slept or queued inside regions, so that no region's share of the CPU is known. */
bool waited_in_regions(const PerfCtrDump *frame);
