/* A recording's cache-sensitivity curve, with its verdict and warnings. Unknown numbers are NAN. */
#pragma once

#include "analysis/curve/estimate.h"
#include "analysis/samples/tally.h"
#include "proto/reader.h"

/* The slowdown that separates sensitive from insensitive. */
#define NOTICEABLE_SLOWDOWN 1.05
#define INTERVAL_MISS 0.05

enum trust {
    TRUST_YES,
    TRUST_NO_SAMPLES,
    TRUST_HELD_TOO_LITTLE,
    TRUST_PIRATE_MISSED,
    TRUST_PIRATE_SLOWED,
    TRUST_NO_EVIDENCE,
    TRUST_UNSTEADY_WORK,
    TRUST_FEW_SAMPLES,
    TRUST_SHARED_COST,
};

struct point {
    double ways, requested_bytes, held_bytes, available_bytes;
    uint64_t samples, rejected;
    enum trust trust;
    struct slowdown slowdown;
    double slowdown_low, slowdown_high;
    double cost_per_work, work_per_second; /* the second is of CPU time */
    double cpi, miss_ratio, fetch_ratio, mpki, traffic_gb_per_s;
    double pirate_cpi_ratio, pirate_miss_ratio;
    double counter_per_work[MAX_COUNTERS];
};

enum verdict { VERDICT_INCONCLUSIVE, VERDICT_INSENSITIVE, VERDICT_SENSITIVE };

/* All three are printable. */
struct warning {
    char *code, *text, *advice;
};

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
    uint64_t samples_used;
    size_t runs;                      /* measured ones: no warm-up, no control */
    double elapsed_ns, cpu_ns;        /* means over those */
    double energy_j, peak_rss_bytes;  /* a mean, and the most */
    double overhead, overhead_margin; /* wall time of a sampled control run over a bare one */

    size_t count;
    struct point *points; /* by requested_bytes */

    enum verdict verdict;
    char *sentence;
    double safe_bytes; /* the most that was shown to cost under 5% */
    double knee_bytes; /* where the curve crosses 5% */
    GArray *warnings;  /* struct warning */

    Reader *reader; /* for further passes; NULL for a curve from a live tally */
    Tally *owned_tally;
} Curve;

/* Reads the recording from its first frame. The curve keeps a reference to the reader. */
Curve *curve_read(Reader *reader, const struct analysis_options *options, GError **error);

/* From the frames so far. The tally must outlive the curve, and not change under it. */
Curve *curve_from_tally(const Tally *tally, const char *name);

/* Opens the file, or standard input for "-", and reads it. */
Curve *curve_open(const char *path, const struct analysis_options *options, GError **error);

/* An array that owns the curves put in it. */
GPtrArray *curve_array_new(void);

void curve_free(Curve *curve);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Curve, curve_free)

const char *verdict_name(enum verdict verdict);
const char *trust_text(enum trust trust);

/* Where a point belongs on the axis of cache taken: what was held, or else what was asked. */
double point_taken_bytes(const struct point *point);

/* Trusted, beside the baseline, and with a slowdown: a point that conclusions may rest on. */
bool point_counts(const struct point *point);

/* Of the points that count, the one with the highest slowdown; NULL when there is none. */
const struct point *curve_worst_point(const Curve *curve);

/* A point that counts and is plainly faster than the baseline, which no loss of cache explains. */
const struct point *curve_speed_up(const Curve *curve);

/* Where the knee lies short of the first point that counts, that point; else NULL. The line up to
 * it is a guess, so only its size is worth naming. */
const struct point *curve_point_past_knee(const Curve *curve);

const struct point *curve_point_at(const Curve *curve, double requested_bytes);

/* The value of a --label, valid UTF-8, to be freed; NULL when the recording has none. */
char *curve_label(const Curve *curve, const char *key);

/* "cycles" or "ns"; NULL when no cost was counted. */
const char *curve_cost_unit(const Curve *curve);

bool run_was_measured(const Run *run);

static inline bool job_failed(const Curve *curve)
{
    return curve->tally->end.cause == END__CAUSE__FAILED;
}
