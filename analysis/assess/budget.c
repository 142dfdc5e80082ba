#include "analysis/assess/budget.h"

#include "base/text.h"

#include <math.h>

/* A size that was swept and lost its samples may be the worst. */
static const struct point *lost_or_worst_point(const Curve *curve)
{
    EACH_POINT (point, curve)
        if (point->trust == TRUST_NO_SAMPLES || point->trust == TRUST_FEW_SAMPLES)
            return point;
    return curve_worst_point(curve);
}

static const struct point *point_to_judge(const Curve *curve, double at_bytes, bool allow_untrusted)
{
    const struct point *worst = NULL;
    if (isnan(at_bytes) && !allow_untrusted)
        return lost_or_worst_point(curve);
    EACH_POINT (point, curve) {
        if (point->requested_bytes >= at_bytes)
            return point;
        if (point->requested_bytes > 0 && (!worst || point->slowdown.value > worst->slowdown.value))
            worst = point;
    }
    return isnan(at_bytes) ? worst : NULL;
}

static struct budget_result not_met(char *text)
{
    return (struct budget_result){false, NAN, text};
}

struct budget_result check_slowdown(const Assessment *assessment, double most, double at_bytes,
                                    bool allow_untrusted)
{
    const Curve *curve = assessment->curve;
    const struct point *point = point_to_judge(curve, at_bytes, allow_untrusted);
    if ((!assessment->usable &&
         !(allow_untrusted && curve->estimate.has_curve && !later_runs_did_less(curve->tally))) ||
        (!point && isnan(at_bytes)))
        return not_met(g_strconcat("there is no trusted slowdown. ", assessment->sentence, NULL));
    if (point && isnan(point->slowdown.value))
        return not_met(g_strdup_printf(
            "%s has too few good samples for a slowdown; record a longer run, on a quieter machine",
            text_bytes(point->requested_bytes).text));
    if (!point)
        return not_met(
            g_strdup_printf("no slowdown was measured at %s; record with --sizes that reach it",
                            text_bytes(at_bytes).text));
    const struct doubt *doubt = first_doubt(assessment);
    if (doubt && !allow_untrusted)
        return not_met(g_strdup_printf(
            "the slowdown may be understated: %s; or accept it with --allow-untrusted",
            doubt->text));
    struct short_text size = text_bytes(point->requested_bytes);
    if (point->trust != TRUST_YES && !allow_untrusted)
        return not_met(g_strdup_printf("%s is not trusted (%s); see the warnings of `pirate "
                                       "report`, or accept it with --allow-untrusted",
                                       size.text, trust_text(point->trust)));
    bool met = point->slowdown.value <= most,
         close = point->slowdown_low <= most && most < point->slowdown_high;
    return (struct budget_result){
        met, point->slowdown.value,
        g_strdup_printf("slowdown %.2f (%.2f to %.2f) at %s is %s the budget of %g%s%s",
                        point->slowdown.value, point->slowdown_low, point->slowdown_high, size.text,
                        met ? "within" : "over", most,
                        close ? ", which lies inside the interval" : "",
                        point->trust == TRUST_YES ? "" : "; the point is not trusted")};
}

struct budget_result check_memory(const Assessment *assessment, double most_bytes,
                                  bool allow_untrusted)
{
    const Curve *curve = assessment->curve;
    double bytes = curve->peak_rss_bytes;
    if (isnan(bytes))
        return not_met(g_strdup("the recording has no figure for memory"));
    if (bytes <= most_bytes && job_failed(curve) && !allow_untrusted)
        return not_met(g_strdup("the job failed, so its memory may be understated; record again, "
                                "or accept it with --allow-untrusted"));
    return (struct budget_result){
        bytes <= most_bytes, bytes,
        g_strdup_printf("peak memory %s is %s the budget of %s", text_bytes(bytes).text,
                        bytes <= most_bytes ? "within" : "over", text_bytes(most_bytes).text)};
}
