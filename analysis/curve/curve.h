/* A recording's cache-sensitivity curve, as numbers. Unknown ones are NAN. */
#pragma once

#include "analysis/curve/clock_test.h"
#include "analysis/curve/coverage.h"
#include "analysis/curve/short_phases.h"
#include "proto/reader.h"

typedef struct curve {
    char *name;    /* of the file */
    char *command; /* valid UTF-8, not yet printable */
    const Tally *tally;
    const PerfHeader *header;
    const struct series *series; /* visits or whole runs, whichever gave the points */
    bool complete;
    uint64_t cut_at_byte; /* 0 unless the file stops inside a frame */

    enum work work;
    bool work_steady, has_cost;
    struct estimate estimate;
    enum settling settling;
    struct coverage coverage;
    struct short_phases short_phases;
    bool cleared_by_misses; /* they are too few to cost 5%, and so bound its slowdowns */
    enum clock_finding clock;
    uint64_t samples_used;
    size_t runs;                      /* measured ones: no warm-up, no control */
    double elapsed_ns, cpu_ns;        /* means over those */
    double energy_j, peak_rss_bytes;  /* a mean, and the most */
    double overhead, overhead_margin; /* wall time of a sampled control run over a bare one */

    size_t count, all_count;
    /* The first `count` are of the cache, by size. The bandits' rates follow, then the neighbours.
     */
    struct point *points;
    struct point clock_test, quiet_baseline; /* each has no samples where it was not measured */

    Reader *reader; /* for further passes; NULL for a curve from a live tally */
    Tally *owned_tally;
    Joined *requests;               /* NULL without a log */
    const struct log_options *logs; /* that it was read with */
} Curve;

/* Reads the recording from its first frame. The curve keeps a reference to the reader. */
Curve *curve_read(Reader *reader, const struct analysis_options *options, GError **error);

/* From the frames so far. The tally must outlive the curve, and not change under it. With
 * `of_whole_runs`, it is of those, even where the visits have the better one. */
Curve *curve_from_tally(const Tally *tally, const char *name, bool of_whole_runs);

/* Likewise, of what the visits show without any work. */
Curve *curve_of_visits(const Tally *tally, const char *name);

/* Opens the file, or standard input for "-", and reads it. */
Curve *curve_open(const char *path, const struct analysis_options *options, GError **error);

/* Another pass over its recording, with the requests that ended in each sample filled in. */
bool curve_each_frame(const Curve *curve,
                      bool (*visit)(const PerfCtrDump *frame, void *context, GError **error),
                      void *context, GError **error);

void curve_free(Curve *curve);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Curve, curve_free)

struct points curve_points_of(const Curve *curve, enum pressure_kind kind);

static inline struct points curve_all_points(const Curve *curve)
{
    return (struct points){curve->points, curve->points + curve->all_count};
}

/* False where bandits or neighbours took the place of the sizes. */
static inline bool curve_is_of_cache(const Curve *curve)
{
    return curve->count > 1 || curve->all_count == curve->count;
}

/* Bandits that the recorder added by itself only tell why the pirates slowed the target. No gate
 * goes by them, and no proof is asked of them. */
static inline bool curve_was_asked_for(const Curve *curve, const struct point *point)
{
    return point->condition.kind != PRESSURE_BANDWIDTH || curve->header->p_setup->bandit_loop;
}

/* The points that each get a verdict of their own. Returns how many groups there are. */
enum { MAX_GROUPS = MAX_CONDITIONS - MAX_SIZES + 1 };
size_t curve_groups(const Curve *curve, struct points groups[MAX_GROUPS]);

/* Of the sizes that count, the one with the highest slowdown; NULL when there is none. */
const struct point *curve_worst_point(const Curve *curve);

/* The upper half of the trusted sizes, the largest first, to be pooled for the sake of their
 * samples. Returns how many. */
size_t curve_upper_points(const Curve *curve, const struct point *points[MAX_SIZES]);

/* What the target held over those points. */
struct occupancy curve_held_when_pressed(const Curve *curve);

/* With a single size beside the baseline, nothing is known of the shape between them. */
bool curve_is_sparse(const Curve *curve);

/* A point that counts and is plainly faster than the baseline, which no pressure explains. */
const struct point *curve_speed_up(const Curve *curve);

/* NULL where it was not measured. */
const struct point *curve_point_at(const Curve *curve, double requested_bytes);
const struct point *curve_point_under(const Curve *curve, struct condition condition);
const struct point *curve_baseline_for(const Curve *curve, enum pressure_kind kind);
const struct point *curve_point_beside(const Curve *curve, const char *command);

/* What stands for a point in a table or a chart of one kind of pressure: itself, that kind's
 * baseline, or NULL. */
static inline const struct point *point_shown_with(const Curve *curve, enum pressure_kind kind,
                                                   const struct point *point)
{
    return is_baseline(point->condition)   ? curve_baseline_for(curve, kind)
           : point->condition.kind == kind ? point
                                           : NULL;
}

/* The point under the same pressure as one of another curve, where a neighbour is known by its
 * command; NULL where there is none. */
const struct point *curve_point_like(const Curve *curve, const Curve *other,
                                     const struct point *point);

/* The value of a --label, valid UTF-8, to be freed; NULL when the recording has none. */
char *curve_label(const Curve *curve, const char *key);

/* "cycles", "ns" or "figure"; NULL when no cost was counted. */
const char *curve_cost_unit(const Curve *curve);

/* Whether its own figure changed so much between runs that it gives no slowdown. */
bool curve_figure_jumped(const Curve *curve);

/* Whether so much of the job went unmeasured, for want of work, that it could hide a slowdown. */
bool curve_misses_part_of_the_job(const Curve *curve);

/* The order of its points, for qsort and bsearch. */
int points_by_condition(const void *left, const void *right);

/* Whether the cost of its unit of work can be set against another program's. */
bool curve_work_is_comparable(const Curve *curve);

/* Its work was chosen for the slowdown that it shows, and proves no lack of one. */
bool curve_only_shows_slowdowns(const Curve *curve);

/* Such a curve, where a timer or another thread has not been ruled out. */
bool curve_may_read_low(const Curve *curve);

/* Whether probes saw short phases that work in the shared cache. Visits cannot time those. */
bool curve_has_hungry_bursts(const Curve *curve);

/* Whether samples that the slowdown leaves out, or averages away, could hide 5%. */
bool curve_hides_slow_samples(const Curve *curve);

/* Whether a busy thread that does none of the counted work could have been slowed unseen: the
 * others keep their pace beside it. Occupancy is too rough to rule that out. */
bool curve_may_miss_a_thread(const Curve *curve);

/* Whether whole runs would tell what the work that was taken unasked cannot. */
bool curve_needs_whole_runs(const Curve *curve);

static inline bool job_failed(const Curve *curve)
{
    return curve->tally->end.cause == END__CAUSE__FAILED;
}

#define EACH_POINT(point_, curve)                                                                  \
    for (const struct point *(point_) = (curve)->points;                                           \
         (point_) < (curve)->points + (curve)->count; (point_)++)
