#include "analysis/assess/verdict.h"

#include "analysis/assess/obstacle.h"
#include "base/text.h"

#include <math.h>

/* Each of several points gets its share of the chance to be wrong. */
static double miss_per_point(const Curve *curve)
{
    size_t count = 0;
    EACH_POINT (point, curve)
        count += point_counts(point);
    return INTERVAL_MISS / (double)MAX(count, 1);
}

/* The point whose bound on that side is the highest, if that is above 5%. */
static const struct point *highest_point(const Curve *curve, int side)
{
    const struct point *highest = NULL;
    double miss = miss_per_point(curve), level = NOTICEABLE_SLOWDOWN;
    EACH_POINT (point, curve) {
        double bound = point_counts(point) ? slowdown_bound(point->slowdown, miss, side) : NAN;
        if (bound > level) {
            highest = point;
            level = bound;
        }
    }
    return highest;
}

const struct point *surely_slowed_point(const Curve *curve)
{
    return highest_point(curve, -1);
}

static void find_knee(Assessment *assessment)
{
    const Curve *curve = assessment->curve;
    double bytes = 0, slowdown = 1;
    bool safe = !curve_speed_up(curve);
    assessment->safe_bytes = 0;
    EACH_POINT (point, curve) {
        if (!point_counts(point))
            continue;
        double taken = point_taken_bytes(point), value = point->slowdown.value;
        safe = safe && point->slowdown_high < NOTICEABLE_SLOWDOWN;
        if (safe)
            assessment->safe_bytes = taken;
        /* The last crossing: a lone high point further left is noise, not a knee. */
        if (value >= NOTICEABLE_SLOWDOWN && slowdown < NOTICEABLE_SLOWDOWN)
            assessment->knee_bytes = round(
                bytes + (taken - bytes) * (NOTICEABLE_SLOWDOWN - slowdown) / (value - slowdown));
        bytes = taken;
        slowdown = value;
    }
    if (assessment->verdict != VERDICT_SENSITIVE || curve_speed_up(curve))
        assessment->knee_bytes = NAN;
}

static char *sensitive_sentence(const Assessment *assessment, const struct point *shown)
{
    g_autofree char *room = assessment->safe_bytes > 0
                                ? g_strdup_printf("it can lose %s for under 5%%",
                                                  text_bytes(assessment->safe_bytes).text)
                                : g_strdup("even the least that was taken may cost it 5%");
    return g_strdup_printf("Sensitive: it takes %.2f times as long (%.2f to %.2f) with %s of "
                           "shared cache taken, and %s.",
                           shown->slowdown.value, shown->slowdown_low, shown->slowdown_high,
                           text_bytes(point_taken_bytes(shown)).text, room);
}

static void weigh_points(Assessment *assessment)
{
    const Curve *curve = assessment->curve;
    double miss = miss_per_point(curve);
    const struct point *surest = surely_slowed_point(curve), *doubtful = highest_point(curve, +1);
    assessment->verdict = surest                                ? VERDICT_SENSITIVE
                          : doubtful || first_doubt(assessment) ? VERDICT_INCONCLUSIVE
                                                                : VERDICT_INSENSITIVE;
    find_knee(assessment);
    if (surest) {
        assessment->sentence = sensitive_sentence(assessment, surest);
    } else if (doubtful) {
        assessment->sentence = g_strdup_printf(
            "Inconclusive: with %s taken the slowdown is %.2f (%.2f to %.2f%s), too uncertain to "
            "put on either side of 5%%; %s would narrow it.",
            text_bytes(point_taken_bytes(doubtful)).text, doubtful->slowdown.value,
            slowdown_bound(doubtful->slowdown, miss, -1),
            slowdown_bound(doubtful->slowdown, miss, +1),
            miss < INTERVAL_MISS ? ", allowing for the number of sizes" : "",
            curve->work == WORK_RUN ? "more runs (--runs, --budget) or a progress point"
            : curve->header->t_setup->has_attached_pid
                ? "a longer --duration or fewer sizes"
                : "a longer run, fewer sizes or --runs=auto");
    } else if (assessment->verdict == VERDICT_INCONCLUSIVE) {
        assessment->safe_bytes = NAN;
        assessment->sentence = g_strdup_printf("Inconclusive: no slowdown showed, but %s.",
                                               first_doubt(assessment)->text);
    } else {
        assessment->sentence = g_strdup_printf(
            "Insensitive: it slows by under 5%% with up to %s of shared cache taken, the most "
            "that the pirates held at a trusted point%s.",
            text_bytes(assessment->safe_bytes).text,
            curve->work == WORK_RUN ? ", if every run does the same work" : "");
    }
}

void reach_verdict(Assessment *assessment)
{
    assessment->safe_bytes = assessment->knee_bytes = NAN;
    g_autofree char *reason = find_obstacle(assessment->curve);
    assessment->usable = !reason;
    if (reason)
        assessment->sentence = g_strdup_printf("Inconclusive: %s.", reason);
    else
        weigh_points(assessment);
}
