#include "analysis/assess/sentence.h"

#include "analysis/assess/verdict.h"
#include "analysis/assess/working_set.h"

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

static void say_sensitive(GString *text, const Assessment *assessment)
{
    const struct working_set *need = &assessment->working_set;
    const struct point *shown = surely_slowed_point(assessment->curve);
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
    g_string_append_printf(text,
                           "%s slows by under 5%% with up to %s of shared cache taken, the most "
                           "that the pirates held at a trusted point.",
                           need_known ? ", and" : "it", text_bytes(assessment->safe_bytes).text);
    if (need_known)
        say_what_was_lost(text, assessment->curve);
    /* Pirates that found little room show a cache that other tenants have filled. */
    const double LITTLE_ROOM = 1.0 / 8;
    if (may_need_more(assessment) ||
        (!need_known &&
         assessment->safe_bytes < LITTLE_ROOM * assessment->curve->header->p_setup->cache_size))
        g_string_append(text,
                        " It may have been short of cache already, and run faster with more.");
}

static char *why_inconclusive(const Assessment *assessment)
{
    const Curve *curve = assessment->curve;
    const struct point *point = maybe_slowed_point(curve);

    const struct doubt *doubt = first_doubt(assessment);
    /* A longer run would not mend a flaw, so that comes first. */
    if (!point || (doubt && doubt->kind != DOUBT_NO_PROOF))
        return g_strconcat(point ? "no sure slowdown" : "no slowdown", " showed, but ", doubt->text,
                           NULL);
    return g_strdup_printf(
        "with %s taken the slowdown is %.2f (%.2f to %.2f), too uncertain to put on either side "
        "of 5%%; %s would narrow it",
        text_bytes(point_taken_bytes(point)).text, point->slowdown.value, point->slowdown_low,
        point->slowdown_high,
        work_is_whole(curve->work) ? "more runs (--runs, --budget) or a progress point"
        : curve->header->t_setup->has_attached_pid ? "a longer --duration or fewer sizes"
                                                   : "a longer run, fewer sizes or --runs=auto");
}

static void say_inconclusive(GString *text, const Assessment *assessment, const char *obstacle)
{
    g_autofree char *reason = obstacle ? g_strdup(obstacle) : why_inconclusive(assessment);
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

char *word_verdict(const Assessment *assessment, const char *obstacle)
{
    static const char *const openings[] = {"Inconclusive: ", "Insensitive: ", "Sensitive: "};
    GString *text = g_string_new(openings[assessment->verdict]);
    if (assessment->verdict == VERDICT_SENSITIVE)
        say_sensitive(text, assessment);
    else if (assessment->verdict == VERDICT_INSENSITIVE)
        say_insensitive(text, assessment);
    else
        say_inconclusive(text, assessment, obstacle);
    say_scope(text, assessment);
    return g_string_free(text, false);
}
