#include "analysis/misses/shape.h"

#include "base/text.h"

#include <math.h>

enum { FINE_STEPS = 8 }; /* to a doubling */

static const double NOTICEABLE_SHARE = NOTICEABLE_SLOWDOWN - 1;

static double finer(double bytes, double steps)
{
    return bytes * exp2(steps / FINE_STEPS);
}

static double value_at(const MissCurve *misses, double bytes)
{
    return misses_seen_in_cache(misses, bytes).per_s.value;
}

double rough_bytes(double bytes)
{
    double unit = exp2(10 * floor(log2(bytes) / 10)), step = bytes < 10 * unit ? unit / 2 : unit;
    return round(bytes / step) * step;
}

/* Whether the second is surely less than that share of the first. */
static bool surely_falls(struct misses from, struct misses to, double share)
{
    return share * from.value - to.value >
           hypot(share * (from.value - from.low), to.high - to.value);
}

/* A knee is where a fall by half within one doubling ends, or has left next to nothing. */
static void find_knees(const MissCurve *misses, double least_bytes, double most_bytes,
                       struct miss_shape *shape)
{
    const double STEEP = 0.5, NEXT_TO_NOTHING = 0.1, WORTH_NAMING = 0.02;
    double top = value_at(misses, least_bytes), level = top, bytes = least_bytes;
    while (2 * bytes <= most_bytes && shape->knee_count < MOST_KNEES) {
        struct sized_misses from = misses_seen_in_cache(misses, bytes),
                            to = misses_seen_in_cache(misses, 2 * bytes);
        bytes = finer(bytes, 1);
        if (from.per_s.value < WORTH_NAMING * top || to.per_s.value > STEEP * from.per_s.value ||
            !surely_falls(from.per_s, to.per_s, 1) || (to.extrapolated && to.per_s.low == 0))
            continue;
        while (bytes < most_bytes && value_at(misses, bytes) > NEXT_TO_NOTHING * from.per_s.value &&
               (value_at(misses, bytes) > STEEP * from.per_s.value ||
                value_at(misses, finer(bytes, FINE_STEPS / 2.0)) <
                    sqrt(STEEP) * value_at(misses, bytes)))
            bytes = finer(bytes, 1);
        shape->knees[shape->knee_count++] =
            (struct knee){rough_bytes(bytes), 1 - value_at(misses, bytes) / level};
        level = value_at(misses, bytes);
        /* The last of this fall is no new one. */
        while (bytes < most_bytes && value_at(misses, finer(bytes, 1)) <
                                         pow(STEEP, 1.0 / FINE_STEPS) * value_at(misses, bytes))
            bytes = finer(bytes, 1);
    }
}

/* The most of a second that one miss costs: a whole wait for memory, unless the sweep added misses
 * and showed them to be cheaper. */
static double dearest_miss_s(const Curve *curve)
{
    const double ASSUMED_NS = 100;
    const PerfHeader__PirateSetup *pirates = curve->header->p_setup;
    const struct point *baseline = curve_point_at(curve, 0),
                       *hardest = hardest_point(curve_points_of(curve, PRESSURE_CACHE));
    double busy_cpus = baseline->totals->cpu_ns / baseline->totals->elapsed_ns,
           waited_s = (pirates->has_hit_ns ? pirates->miss_ns - pirates->hit_ns : ASSUMED_NS) /
                      1e9 / busy_cpus;
    if (!hardest)
        return waited_s;
    double added =
        misses_added(baseline->misses_per_s, misses_at_baseline_speed(curve, hardest)).low;
    return added > 0 ? fmin(waited_s, fdim(hardest->slowdown_high, 1) / added) : waited_s;
}

static void find_appetite(const Curve *curve, const MissCurve *misses, double least_bytes,
                          struct miss_shape *shape)
{
    const double PLAINLY_FEWER = 0.75, NEARLY_ALL = 0.9, FAR_MORE = 2;
    const struct point *baseline = curve_point_at(curve, 0);
    double cache_bytes = curve->header->p_setup->cache_size, miss_s = dearest_miss_s(curve);
    shape->held_bytes = baseline->target.bytes;
    if (isnan(shape->held_bytes))
        return;
    double bytes = fmax(baseline->target.high_bytes, least_bytes);
    struct misses now = misses_seen_in_cache(misses, bytes).per_s,
                  with_all = misses_seen_in_cache(misses, cache_bytes).per_s;
    /* It cannot be spared more than it was seen to miss. */
    double spared = fmin(now.value - with_all.value, baseline->misses_per_s.high);
    if (fmin(baseline->misses_per_s.high, now.high) * miss_s < NOTICEABLE_SHARE) {
        shape->appetite = APPETITE_MET;
    } else if (spared * miss_s >= NOTICEABLE_SHARE && surely_falls(now, with_all, PLAINLY_FEWER)) {
        while (now.value - value_at(misses, bytes) < NEARLY_ALL * (now.value - with_all.value))
            bytes = finer(bytes, 1);
        if (bytes < FAR_MORE * shape->held_bytes)
            return;
        shape->appetite = APPETITE_STARVED;
        shape->wanted_bytes = rough_bytes(fmin(bytes, cache_bytes));
        shape->spared_share = 1 - value_at(misses, shape->wanted_bytes) / now.value;
    } else if (with_all.low * miss_s >= NOTICEABLE_SHARE &&
               with_all.value >= PLAINLY_FEWER * now.value) {
        shape->appetite = APPETITE_STREAMING;
    }
}

struct miss_shape find_miss_shape(const Curve *curve, const MissCurve *misses)
{
    const double NEGLIGIBLE_TIME = 0.01, SLOW_MISS_S = 100e-9;
    struct miss_shape shape = {.held_bytes = NAN, .wanted_bytes = NAN, .spared_share = NAN};
    double sizes[MOST_CURVE_SIZES];
    size_t count = miss_curve_sizes(misses, sizes);
    if (count == 0)
        return shape;
    shape.hardly_misses =
        misses_seen_in_cache(misses, sizes[0]).per_s.high * SLOW_MISS_S < NEGLIGIBLE_TIME;
    if (!shape.hardly_misses)
        find_knees(misses, sizes[0], sizes[count - 1], &shape);
    if (curve_point_at(curve, 0))
        find_appetite(curve, misses, sizes[0], &shape);
    return shape;
}

/* To the nearest 5%, and never all. */
static double rough_percent(double share)
{
    return share > 0.97 ? 99 : 5 * round(20 * share);
}

char *word_miss_shape(const MissCurve *misses, const struct miss_shape *shape)
{
    double sizes[MOST_CURVE_SIZES];
    size_t count = miss_curve_sizes(misses, sizes);
    if (count == 0)
        return NULL;
    if (shape->hardly_misses)
        return g_strdup_printf("It would hardly miss even in a cache of %s.",
                               text_bytes(sizes[0]).text);
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < shape->knee_count; i++)
        g_string_append_printf(
            text, i ? ", and again by %.0f%% at %s" : "Its misses fall by %.0f%% at %s",
            rough_percent(shape->knees[i].fall), text_bytes(shape->knees[i].bytes).text);
    if (shape->knee_count == 0)
        g_string_printf(text, "Its misses show no sure knee between %s and %s",
                        text_bytes(sizes[0]).text, text_bytes(sizes[count - 1]).text);
    g_string_append_c(text, '.');
    if (shape->appetite == APPETITE_STREAMING)
        g_string_append(text, " It streams: even all of this cache would spare it few of them.");
    if (shape->appetite == APPETITE_STARVED)
        g_string_append_printf(
            text, " It is starved: it held %s, and with %s would miss %.0f%% less.",
            text_bytes(shape->held_bytes).text, text_bytes(shape->wanted_bytes).text,
            rough_percent(shape->spared_share));
    return g_string_free(text, false);
}

const char *appetite_name(enum appetite appetite)
{
    static const char *const names[] = {NULL, "met", "streaming", "starved"};
    return names[appetite];
}
