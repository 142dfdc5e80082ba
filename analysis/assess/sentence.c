#include "analysis/assess/sentence.h"

#include "analysis/assess/response_change.h"
#include "analysis/assess/verdict.h"
#include "analysis/assess/working_set.h"
#include "analysis/findings/wording.h"
#include "proto/command_line.h"

#include <math.h>

/* "it needs about 2 MiB (4 ways)" */
static void say_need(GString *text, const struct working_set *working_set)
{
    g_string_append_printf(text, "it needs %s", working_set_text(working_set).text);
    if (isfinite(working_set->ways))
        g_string_append_printf(text, " (%.0f way%s)", working_set->ways,
                               working_set->ways == 1 ? "" : "s");
    g_string_append(text, working_set->of_a_phase ? " in its hungriest phase" : "");
}

/* Where that alone makes it sensitive. Returns whether it does. */
static bool say_rise(GString *text, const Curve *curve, struct points points)
{
    if (surely_slowed_point(points))
        return false;
    g_autofree char *change = response_change_text(curve, sure_rise(points));
    g_string_append_printf(text, "it answers later: %s", change);
    return true;
}

static void say_sensitive(GString *text, const Assessment *assessment)
{
    const struct working_set *need = &assessment->working_set;
    const struct point *shown =
        surely_slowed_point(curve_points_of(assessment->curve, PRESSURE_CACHE));
    bool held_less =
        shown->target.bytes < need->held.low_bytes &&
        occupancy_is_useful(shown->target, assessment->curve->header->p_setup->cache_size);
    if (need->bound != BOUND_UNKNOWN) {
        say_need(text, need);
        g_string_append(text, need->bound == BOUND_AT_LEAST
                                  ? ", and may have been short of cache already; "
                                  : "; ");
    }
    if (held_less)
        g_string_append_printf(text, "with %s ", text_bytes(shown->target.bytes).text);
    g_string_append_printf(
        text, "it takes %.2f times as long (%.2f to %.2f)%s with %s of shared cache taken. ",
        shown->slowdown.value, shown->slowdown_low, shown->slowdown_high,
        held_less ? ". That is" : "", text_bytes(point_taken_bytes(shown)).text);
    if (assessment->safe_bytes > 0)
        g_string_append_printf(text, "Taking %s costs it under 5%%.",
                               text_bytes(assessment->safe_bytes).text);
    else
        g_string_append(text, "It may slow as soon as any cache is taken.");
}

static void say_what_was_lost(GString *text, const Curve *curve)
{
    struct occupancy before = curve_point_at(curve, 0)->target,
                     after = curve_held_when_pressed(curve);
    if (isnan(before.bytes) || isnan(after.bytes))
        return;
    if (occupancy_is_surely_less(after, before))
        g_string_append_printf(text, " The pirates took %s of the %s that it held.",
                               text_bytes(before.bytes - after.bytes).text,
                               text_bytes(before.bytes).text);
    else
        g_string_append(text, " The pirates took no measurable part of what it held.");
}

static void say_insensitive(GString *text, const Assessment *assessment)
{
    bool need_known = assessment->working_set.bound != BOUND_UNKNOWN;
    if (need_known)
        say_need(text, &assessment->working_set);
    g_string_append(text, may_need_more(assessment) ? " to run as it did here" : "");
    g_string_append_printf(
        text,
        "%s slows by under 5%% with up to %s of the %s shared cache taken, the most "
        "that the pirates held at a trusted point.",
        need_known ? ", and" : "it", text_bytes(assessment->safe_bytes).text,
        text_bytes(assessment->curve->header->p_setup->cache_size).text);
    if (need_known)
        say_what_was_lost(text, assessment->curve);
    /* Pirates that found little room show a cache that other tenants have filled. */
    const double LITTLE_ROOM = 1.0 / 8;
    const PerfHeader__PirateSetup *pirates = assessment->curve->header->p_setup;
    if (may_need_more(assessment) || (!need_known && pirates->has_capacity_bytes &&
                                      assessment->safe_bytes < LITTLE_ROOM * pirates->cache_size))
        g_string_append(text,
                        " It may have been short of cache already, and run faster with more.");
}

static char *why_inconclusive(const Assessment *assessment, struct points points)
{
    const Curve *curve = assessment->curve;
    const struct point *point = maybe_slowed_point(points);
    const Finding *doubt = first_doubt(assessment);
    if (!assessment->usable || !hardest_point(points))
        return g_strdup_printf("nothing trusted was measured (%s)", trust_text(&points.end[-1]));
    if (point && point->fault == FINDING_LOST_CACHE)
        return g_strdup("it slowed at a rate at which it also lost cache, so either could be why");
    /* A longer run would not mend a flaw, so that comes first. */
    if (!point || (doubt && doubt->withholds != WITHHOLDS_ALL_CLEAR)) {
        g_autofree char *clause = finding_clause(doubt);
        return g_strconcat(point ? "no sure slowdown" : "no slowdown", " showed, but ", clause,
                           NULL);
    }
    g_autofree char *when = point->condition.kind == PRESSURE_NEIGHBOUR
                                ? NULL
                                : point_circumstance(curve->header, point);
    return g_strdup_printf(
        "%s%sthe slowdown is %.2f (%.2f to %.2f), too uncertain to put on either side "
        "of 5%%; %s would narrow it",
        when ? when : "", when ? " " : "", point->slowdown.value, point->slowdown_low,
        point->slowdown_high,
        work_is_whole(curve->work) ? "more runs (--runs, --budget) or a progress point"
        : curve->header->t_setup->has_attached_pid ? "a longer --duration or fewer sizes"
                                                   : "a longer run, fewer sizes or --runs=auto");
}

static void say_how_long(GString *text, const struct point *point)
{
    g_string_append_printf(text, "it takes %.2f times as long (%.2f to %.2f)",
                           point->slowdown.value, point->slowdown_low, point->slowdown_high);
}

static void say_traffic(GString *text, const Assessment *assessment)
{
    const Curve *curve = assessment->curve;
    const struct point *shown = surely_slowed_point(curve_points_of(curve, PRESSURE_CACHE));
    if (assessment->traffic == TRAFFIC_LIKELY) {
        say_how_long(text, shown);
        g_string_append_printf(text, " with %s of shared cache taken.",
                               text_bytes(point_taken_bytes(shown)).text);
    }
    g_string_append(text, " But the pirates also cause memory traffic, which could explain that");
    if (curve->header->p_setup->bandit_loop) {
        g_string_append(text, ", as the bandits may slow it as much.");
        return;
    }
    g_auto(GStrv) arguments =
        repeat_command(curve->header, (const char *[]){"--pressure=cache,bandwidth", NULL});
    g_autofree char *command = text_command(arguments);
    g_string_append_printf(text, ". To tell cache from bandwidth: %s", command);
}

static void say_inconclusive(GString *text, const Assessment *assessment)
{
    g_autofree char *reason =
        obstacle_of(assessment)
            ? finding_clause(obstacle_of(assessment))
            : why_inconclusive(assessment, curve_points_of(assessment->curve, PRESSURE_CACHE));
    if (assessment->working_set.bound != BOUND_UNKNOWN) {
        say_need(text, &assessment->working_set);
        g_string_append(text, " to run as fast as it did here. What less would cost is open: ");
    }
    g_string_append_printf(text, "%s.", reason);
}

/* A verdict on part of the job says which part. */
static void say_scope(GString *text, const Assessment *assessment)
{
    const Curve *curve = assessment->curve;
    double share = covered_share(curve->coverage);
    if (!assessment->usable ||
        (!curve->tally->region_name &&
         (share >= NEARLY_ALL_OF_THE_JOB || assessment->verdict != VERDICT_SENSITIVE)))
        return;
    if (curve->tally->region_name)
        g_string_append_printf(text, " This speaks for the region %s alone",
                               curve->tally->region_name);
    else if (curve->tally->scope.region == ANY_REGION)
        g_string_append(text, " This speaks for its regions alone");
    else
        g_string_append_printf(text, " This speaks for the part with steady %s",
                               work_description(curve->work));
    g_string_append_printf(text, ", %.0f%% of the target's time.", floor(100 * share));
}

static char *word_cache(const Assessment *assessment)
{
    static const char *const openings[] = {"Inconclusive: ", "Insensitive: ", "Sensitive: "};
    GString *text = g_string_new(openings[assessment->verdict]);
    if (assessment->verdict == VERDICT_SENSITIVE &&
        say_rise(text, assessment->curve, curve_points_of(assessment->curve, PRESSURE_CACHE)))
        g_string_append_c(text, '.');
    else if (assessment->verdict == VERDICT_SENSITIVE)
        say_sensitive(text, assessment);
    else if (assessment->verdict == VERDICT_INSENSITIVE)
        say_insensitive(text, assessment);
    else if (!assessment->traffic)
        say_inconclusive(text, assessment);
    if (assessment->traffic == TRAFFIC_LIKELY)
        say_traffic(text, assessment);
    else
        say_scope(text, assessment);
    if (assessment->traffic == TRAFFIC_POSSIBLE)
        say_traffic(text, assessment);
    return g_string_free(text, false);
}

static char *word_limit(const Assessment *assessment, struct points rates)
{
    static const char *const limits[] = {
        [LIMITED_UNKNOWN] = "What it is limited by is not known",
        [LIMITED_CACHE] = "It is limited by cache",
        [LIMITED_BANDWIDTH] = "It is limited by memory bandwidth",
        [LIMITED_BOTH] = "It is limited by both cache and memory bandwidth",
        [LIMITED_NEITHER] =
            "It is limited by neither cache nor bandwidth, as far as each was taken"};
    const char *other = "";
    if (assessment->limited_by == LIMITED_CACHE && !verdict_on(assessment, rates))
        other = ", and bandwidth is not ruled out";
    if (assessment->limited_by == LIMITED_BANDWIDTH && assessment->verdict != VERDICT_INSENSITIVE &&
        !assessment->traffic)
        other = ", and cache is not ruled out";
    if (assessment->limited_by == LIMITED_NEITHER && may_need_more(assessment))
        other = ", but it may have been short of cache already";
    return g_strconcat(limits[assessment->limited_by], other, ".", NULL);
}

static char *word_bandwidth(const Assessment *assessment, struct points rates)
{
    static const char *const openings[] = {
        "Inconclusive on bandwidth: ", "Insensitive to bandwidth: ", "Sensitive to bandwidth: "};
    enum verdict verdict = verdict_on(assessment, rates);
    const struct point *shown = surely_slowed_point(rates), *top = hardest_point(rates);
    unsigned bandits = assessment->curve->header->p_setup->n_pirates;
    GString *text = g_string_new(openings[verdict]);
    if (verdict == VERDICT_SENSITIVE && say_rise(text, assessment->curve, rates)) {
        g_string_append_c(text, '.');
    } else if (verdict == VERDICT_SENSITIVE) {
        say_how_long(text, shown);
        g_string_append_printf(text, " with %s GB/s taken.", text_number(shown->gb_per_s).text);
    } else if (verdict == VERDICT_INSENSITIVE) {
        g_string_append_printf(text, "it slows by under 5%% with up to %s GB/s taken.",
                               text_number(top->gb_per_s).text);
    } else {
        g_autofree char *reason = why_inconclusive(assessment, rates);
        g_string_append_printf(text, "%s.", reason);
    }
    if (rates.end[-1].gb_per_s > 0)
        g_string_append_printf(
            text,
            " %u bandit%s reached %s GB/s, which may be far from filling the memory system; -j "
            "adds more.",
            bandits, bandits == 1 ? "" : "s", text_number(rates.end[-1].gb_per_s).text);
    return g_string_free(text, false);
}

static char *word_neighbour(const Assessment *assessment, const struct point *point)
{
    const double BUSY = 0.8;
    struct points alone = {point, point + 1};
    enum verdict verdict = verdict_on(assessment, alone);
    g_autofree char *name = point_name(assessment->curve->header, point);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "Beside `%s`: ", name);
    if (point->fault == FINDING_NEIGHBOUR_FAILED) {
        g_string_append_printf(text,
                               "nothing is shown, since that command failed with status %.0f; "
                               "--log-dir keeps its output",
                               point->neighbour_status);
    } else if (point->fault == FINDING_NEIGHBOUR_IDLE) {
        g_string_append(text, "nothing is shown, since that command sat idle; give it work to do");
    } else if (verdict == VERDICT_SENSITIVE) {
        if (!say_rise(text, assessment->curve, alone))
            say_how_long(text, point);
    } else if (verdict == VERDICT_INSENSITIVE) {
        g_string_append(text, "it slows by under 5%");
    } else {
        g_autofree char *reason = why_inconclusive(assessment, alone);
        g_string_append(text, reason);
    }
    if (verdict && point->neighbour_cpus < BUSY)
        g_string_append_printf(text, ", while that command is busy %.0f%% of the time",
                               100 * point->neighbour_cpus);
    return g_string_free(g_string_append_c(text, '.'), false);
}

/* NULL where a verdict has said it. */
static char *word_response(const Curve *curve)
{
    struct response_change change = telling_change(curve);
    if (!change.point)
        return g_strdup("Response time: how it changes is not known; the warnings say why.");
    struct points group = change.point->condition.kind == PRESSURE_NEIGHBOUR
                              ? (struct points){change.point, change.point + 1}
                              : curve_points_of(curve, change.point->condition.kind);
    bool rose = sure_rise(group).point;
    g_autofree char *text = response_change_text(curve, change);
    return rose && !surely_slowed_point(group)
               ? NULL
               : g_strconcat("Response time: ", text, rose ? "." : ", which is no sure rise.",
                             NULL);
}

GPtrArray *word_verdicts(const Assessment *assessment)
{
    const Curve *curve = assessment->curve;
    GPtrArray *paragraphs = g_ptr_array_new_with_free_func(g_free);
    struct points rates = curve_points_of(curve, PRESSURE_BANDWIDTH);
    bool has_rates = rates.begin < rates.end && assessment->usable;
    if (has_rates && curve_is_of_cache(curve))
        g_ptr_array_add(paragraphs, word_limit(assessment, rates));
    if (curve_is_of_cache(curve) || !assessment->usable)
        g_ptr_array_add(paragraphs, word_cache(assessment));
    if (has_rates)
        g_ptr_array_add(paragraphs, word_bandwidth(assessment, rates));
    EACH_OF (point, curve_points_of(curve, PRESSURE_NEIGHBOUR))
        if (assessment->usable || neighbour_let_down(point))
            g_ptr_array_add(paragraphs, word_neighbour(assessment, point));
    char *response = curve->requests ? word_response(curve) : NULL;
    if (response)
        g_ptr_array_add(paragraphs, response);
    return paragraphs;
}
