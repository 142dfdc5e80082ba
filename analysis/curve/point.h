/* What was measured under one condition, and whether it is trusted. Unknown numbers are NAN. */
#pragma once

#include "analysis/curve/response.h"
#include "analysis/estimate/estimate.h"
#include "analysis/samples/tally.h"

struct point {
    struct condition condition, baseline;
    double ways, requested_bytes, held_bytes, available_bytes;
    struct occupancy target;     /* what the target held */
    const struct totals *totals; /* the sums behind it, which last as long as the tally */
    uint64_t samples, rejected;
    enum finding_kind fault; /* why it is not trusted */
    struct slowdown slowdown;
    double slowdown_low, slowdown_high;
    double relative_cost; /* over the baseline of the sizes, whichever its slowdown goes by */
    struct response response;
    double cpu_taken_share;                  /* by the clock test */
    double gb_per_s;                         /* that the bandits reached */
    double neighbour_cpus, neighbour_status; /* that it kept busy, and with which it failed */
    double cost_per_work, work_per_second;   /* the second is of CPU time */
    double cpi, miss_ratio, fetch_ratio, mpki, traffic_gb_per_s;
    struct misses misses_per_s, misses_per_work; /* by probes */
    double pirate_cpi_ratio, pirate_miss_ratio;
    double counter_per_work[MAX_COUNTERS];
};

/* What all the points of one curve are made from. */
struct point_source {
    const Tally *tally;
    const struct series *series;
    const struct estimate *estimate;
    enum work work;
    bool work_steady, has_cost;
    const Joined *requests; /* NULL without a log */
};

/* The point for the series' condition of that index. */
struct point point_from(const struct point_source *source, size_t index);

static inline bool point_is_trusted(const struct point *point)
{
    return point->fault == FINDING_NONE;
}

/* "yes", or why not in a few words. */
static inline const char *trust_text(const struct point *point)
{
    return finding_row(point->fault)->cause;
}

/* Where a point belongs on the axis of cache taken: what was held, or else what was asked. */
double point_taken_bytes(const struct point *point);

/* Trusted, beside the baseline, and with a slowdown: a point that conclusions may rest on. */
bool point_counts(const struct point *point);

/* One that is surely there, and more likely than not to be noticeable. */
bool point_shows_a_slowdown(const struct point *point);

/* More samples are likely to make it surely noticeable. */
bool point_leans_to_a_slowdown(const struct point *point);

static inline bool neighbour_let_down(const struct point *point)
{
    return point->fault == FINDING_NEIGHBOUR_IDLE || point->fault == FINDING_NEIGHBOUR_FAILED;
}

/* Points of one kind that one verdict rests on: the sizes, the bandits' rates or one neighbour. */
struct points {
    const struct point *begin, *end;
};

#define EACH_OF(point_, points)                                                                    \
    for (const struct point *(point_) = (points).begin; (point_) < (points).end; (point_)++)

/* Of those that count, the one under the most pressure, and the one with the highest slowdown. NULL
 * when none counts. */
const struct point *hardest_point(struct points points);
const struct point *slowest_point(struct points points);

/* "4 MiB", "7.5 GB/s" or the neighbour's command; printable, and to be freed. */
char *point_name(const PerfHeader *header, const struct point *point);

/* "with 4 MiB taken", or "beside `./other`"; likewise. */
char *point_circumstance(const PerfHeader *header, const struct point *point);
