#include "analysis/assess/budget.h"

#include "analysis/assess/obstacle.h"
#include "analysis/assess/request_findings.h"
#include "analysis/findings/wording.h"

#include <math.h>

/* What a user types and what the pirates walk differ by up to a line. */
enum { LONGEST_LINE_BYTES = 1024 };

static struct budget_result not_met(char *text)
{
    return (struct budget_result){false, NAN, text};
}

/* The one rule of the gates. Doubts that withhold less do not bear on the figure. */
static struct budget_result unless_doubted(const Assessment *assessment, enum withholds least,
                                           struct budget_rules rules, struct budget_result result)
{
    const Finding *doubt = first_doubt(assessment);
    bool is_doubted = doubt && doubt->withholds >= least,
         may_read_low = least == WITHHOLDS_ALL_CLEAR && curve_may_read_low(assessment->curve);
    if (!result.met || !(is_doubted || may_read_low) || rules.allow_untrusted)
        return result;
    g_free(result.text);
    g_autoptr(Finding) of_the_work = ask_for_other_work(
        assessment->curve, FINDING(MAY_READ_LOW, work_description(assessment->curve->work)));
    g_autofree char *clause = finding_clause(is_doubted ? doubt : of_the_work);
    return not_met(g_strdup_printf(
        "the figure may be understated: %s; or accept it with --allow-untrusted", clause));
}

/* Whatever it lost to the bandits, it was really slowed so much beside them. */
static bool is_sound(const struct point *point)
{
    return point_counts(point) ||
           (point->fault == FINDING_LOST_CACHE && isfinite(point->slowdown.value));
}

static double judged_slowdown(const struct point *point, struct budget_rules rules)
{
    return rules.strict ? point->slowdown_high : point->slowdown.value;
}

static const struct point *worst_of(struct points points, struct budget_rules rules)
{
    const struct point *worst = NULL;
    EACH_OF (point, points) {
        /* A size that was swept and lost its samples may be the worst. */
        if (!rules.allow_untrusted &&
            (point->fault == FINDING_NO_SAMPLES || point->fault == FINDING_FEW_SAMPLES ||
             neighbour_let_down(point)))
            return point;
        bool counts = rules.allow_untrusted
                          ? !is_baseline(point->condition) && isfinite(point->slowdown.value)
                          : is_sound(point);
        if (counts && (!worst || judged_slowdown(point, rules) > judged_slowdown(worst, rules)))
            worst = point;
    }
    return worst;
}

/* Every kind of pressure that was applied must have a figure. */
static const struct point *worst_point(const Curve *curve, struct budget_rules rules)
{
    struct points groups[MAX_GROUPS];
    const struct point *worst = NULL;
    for (size_t i = 0, count = curve_groups(curve, groups); i < count; i++) {
        const struct point *point = worst_of(groups[i], rules);
        if (!point || (!rules.allow_untrusted && !is_sound(point)))
            return point;
        if (!worst || judged_slowdown(point, rules) > judged_slowdown(worst, rules))
            worst = point;
    }
    return worst;
}

static const struct point *point_reaching(const Curve *curve, double bytes)
{
    double line_bytes = CLAMP(curve->header->p_setup->stride, 1, LONGEST_LINE_BYTES);
    EACH_POINT (point, curve)
        if (point->requested_bytes >= bytes - fmod(bytes, line_bytes))
            return point;
    return NULL;
}

struct budget_result check_slowdown(const Assessment *assessment, double most, double at_bytes,
                                    struct budget_rules rules)
{
    const Curve *curve = assessment->curve;
    const struct point *point =
        isnan(at_bytes) ? worst_point(curve, rules) : point_reaching(curve, at_bytes);
    bool has_figures = curve->estimate.has_curve && !later_runs_did_less(curve->tally);
    if (!(assessment->usable || (rules.allow_untrusted && has_figures)) ||
        (!point && isnan(at_bytes)))
        return not_met(g_strconcat("there is no trusted slowdown. ", assessment->sentence, NULL));
    if (!point)
        return not_met(
            g_strdup_printf("no slowdown was measured at %s; record with --sizes that reach it",
                            text_bytes(at_bytes).text));
    g_autofree char *name = point_name(curve->header, point);
    if (isnan(point->slowdown.value) && !neighbour_let_down(point))
        return not_met(g_strdup_printf(
            "%s has too few good samples for a slowdown; record a longer run, on a quieter machine",
            name));
    if (!point_is_trusted(point) && !is_sound(point) &&
        (!rules.allow_untrusted || isnan(point->slowdown.value)))
        return not_met(g_strdup_printf("%s is not trusted (%s); see the warnings of `pirate "
                                       "report`, or accept it with --allow-untrusted",
                                       name, trust_text(point)));
    bool met = judged_slowdown(point, rules) <= most,
         close = point->slowdown_low <= most && most < point->slowdown_high;
    char *text =
        g_strdup_printf("slowdown %.2f (%.2f to %.2f) %s %s is %s the budget of %g%s%s",
                        point->slowdown.value, point->slowdown_low, point->slowdown_high,
                        point->condition.kind == PRESSURE_NEIGHBOUR ? "beside" : "at", name,
                        met                             ? "within"
                        : point->slowdown.value <= most ? "not surely within"
                                                        : "over",
                        most, close ? ", which lies inside the interval" : "",
                        point_is_trusted(point) ? "" : "; the point is not trusted");
    return unless_doubted(assessment, WITHHOLDS_ALL_CLEAR, rules,
                          (struct budget_result){met, point->slowdown.value, text});
}

struct budget_result check_working_set(const Assessment *assessment, double most_bytes,
                                       struct budget_rules rules)
{
    const struct working_set *need = &assessment->working_set;
    if (need->bound == BOUND_UNKNOWN)
        return not_met(g_strdup("the working set is unknown; `pirate report` says why, unless it "
                                "was recorded with --no-occupancy or by an earlier version"));
    bool within = (rules.strict ? need->held.high_bytes : working_set_bytes(need)) <= most_bytes;
    bool open = may_need_more(assessment) && !(assessment->curve->peak_rss_bytes <= most_bytes);
    bool met = within && (!open || rules.allow_untrusted);
    /* A bound on the wrong side of the budget shows nothing either way. */
    bool over = need->held.bytes > most_bytes && need->bound != BOUND_AT_MOST;
    char *text = g_strdup_printf(
        "a working set of %s (%s to %s) is %s the budget of %s%s", working_set_text(need).text,
        text_bytes(need->held.low_bytes).text, text_bytes(need->held.high_bytes).text,
        met    ? "within"
        : over ? "over"
               : "not surely within",
        text_bytes(most_bytes).text,
        within && !met ? ", as it may have been short of cache throughout" : "");
    return unless_doubted(assessment, WITHHOLDS_ALL_CLEAR, rules,
                          (struct budget_result){met, working_set_bytes(need), text});
}

struct budget_result check_misses(const Assessment *assessment, double most,
                                  struct budget_rules rules)
{
    const Curve *curve = assessment->curve;
    const struct point *baseline = curve_point_at(curve, 0);
    if (!baseline || !curve->work_steady || isnan(baseline->misses_per_work.value))
        return not_met(g_strdup("its misses for a unit of work are not known; that takes "
                                "--probe=inside, and steady work"));
    /* Or the unit could change from one recording to the next. */
    if (curve->tally->work.kind == WORK_AUTO && !curve_work_is_comparable(curve))
        return not_met(g_strdup("it has no unit of work that covers the job; give --work=pace for "
                                "its misses in a CPU second"));
    struct misses misses = baseline->misses_per_work;
    if (isnan(misses.high) && misses.value <= most)
        return not_met(g_strdup("its misses have no upper bound; the report's warning says why"));
    /* A few hits prove little, though they may come to a low figure. */
    bool vague = misses.high > 2 * misses.value,
         met = (rules.strict || vague ? misses.high : misses.value) <= most;
    char *text = g_strdup_printf("%s misses (%s to %s) for each %s is %s the budget of %s",
                                 text_number(misses.value).text, text_number(misses.low).text,
                                 isnan(misses.high) ? "any number" : text_number(misses.high).text,
                                 work_unit(curve->work),
                                 met                    ? "within"
                                 : misses.value <= most ? "not surely within"
                                                        : "over",
                                 text_number(most).text);
    return unless_doubted(assessment, WITHHOLDS_PASS, rules,
                          (struct budget_result){met, misses.value, text});
}

struct budget_result check_memory(const Assessment *assessment, double most_bytes,
                                  struct budget_rules rules)
{
    double bytes = assessment->curve->peak_rss_bytes;
    if (isnan(bytes))
        return not_met(g_strdup("the recording has no figure for memory"));
    char *text =
        g_strdup_printf("peak memory %s is %s the budget of %s", text_bytes(bytes).text,
                        bytes <= most_bytes ? "within" : "over", text_bytes(most_bytes).text);
    return unless_doubted(assessment, WITHHOLDS_EVERY_PASS, rules,
                          (struct budget_result){bytes <= most_bytes, bytes, text});
}

static double judged_p99_ns(const struct point *point, double step_ns, struct budget_rules rules)
{
    const struct percentile *p99 = &point->response.at[P99];
    return rules.strict || p99->ns < FEWEST_LOG_STEPS * step_ns ? p99->high_ns : p99->ns;
}

/* Or one that lacks its figure. NULL when some kind of pressure has no point to go by. */
static const struct point *worst_tail(const Curve *curve, struct budget_rules rules)
{
    struct points groups[MAX_GROUPS];
    const struct point *worst = NULL;
    double step_ns = curve->requests->step_ns;
    for (size_t i = 0, count = curve_groups(curve, groups); i < count; i++) {
        bool pressed = false;
        EACH_OF (point, groups[i]) {
            bool lost = point->fault == FINDING_NO_SAMPLES || point->fault == FINDING_FEW_SAMPLES;
            if (lost && !rules.allow_untrusted)
                return NULL;
            if (!point_is_trusted(point) && !is_sound(point) && !rules.allow_untrusted)
                continue;
            if (isnan(point->response.p99.value))
                return point;
            pressed |= !is_baseline(point->condition);
            if (!worst ||
                judged_p99_ns(point, step_ns, rules) > judged_p99_ns(worst, step_ns, rules))
                worst = point;
        }
        if (!pressed)
            return NULL;
    }
    return worst;
}

struct budget_result check_p99(const Assessment *assessment, double most_ns, double at_bytes,
                               struct budget_rules rules)
{
    const Curve *curve = assessment->curve;
    if (!curve->requests)
        return not_met(g_strdup("there is no response time; add --requests=FILE"));
    if (!assessment->usable && !rules.allow_untrusted)
        return not_met(g_strconcat("nothing trusted was measured. ", assessment->sentence, NULL));
    const struct point *point =
        isnan(at_bytes) ? worst_tail(curve, rules) : point_reaching(curve, at_bytes);
    if (!point || (!isnan(at_bytes) && !point_is_trusted(point) && !rules.allow_untrusted))
        return not_met(
            g_strdup("a point that it would go by is missing or not trusted; see `pirate report`"));
    const struct percentile *p99 = &point->response.at[P99];
    g_autofree char *when = point_circumstance(curve->header, point);
    if (isnan(p99->ns)) {
        g_autoptr(Finding) cause = why_no_p99(&point->response);
        return not_met(finding_clause(cause));
    }
    bool met = judged_p99_ns(point, curve->requests->step_ns, rules) <= most_ns;
    char *text =
        g_strdup_printf("a p99 of %s (%s to %s) %s is %s the budget of %s",
                        percentile_text(*p99, curve->requests).text,
                        text_duration(p99->low_ns).text, text_duration(p99->high_ns).text, when,
                        met                  ? "within"
                        : p99->ns <= most_ns ? "not surely within"
                                             : "over",
                        text_duration(most_ns).text);
    return unless_doubted(assessment, WITHHOLDS_ALL_CLEAR, rules,
                          (struct budget_result){met, p99->ns, text});
}
