#include "analysis/assess/sentence.h"

#include "analysis/assess/open_questions.h"
#include "analysis/assess/response_change.h"
#include "analysis/assess/verdict.h"
#include "analysis/assess/working_set.h"
#include "analysis/findings/wording.h"

#include <math.h>

/* Tenths show where whole numbers would put a bound on the wrong side of 5%. */
static struct short_text percent_text(double slowdown)
{
    const double NEAR = 0.005;
    struct short_text result;
    g_snprintf(result.text, sizeof result.text, "%.*f%%",
               fabs(slowdown - NOTICEABLE_SLOWDOWN) < NEAR, 100 * fmax(slowdown - 1, 0));
    return result;
}

static void say_how_long(GString *text, const struct point *point)
{
    const double LARGE = 2, TOO_WIDE_FOR_A_FIGURE = 2;
    if (point->slowdown_low < LARGE &&
        point->slowdown_high > TOO_WIDE_FOR_A_FIGURE * point->slowdown_low)
        g_string_append_printf(text, "slows by %s to %s", percent_text(point->slowdown_low).text,
                               percent_text(point->slowdown_high).text);
    else if (point->slowdown.value < LARGE)
        g_string_append_printf(
            text, "slows by %s (%s to %s)", percent_text(point->slowdown.value).text,
            percent_text(point->slowdown_low).text, percent_text(point->slowdown_high).text);
    else
        g_string_append_printf(text, "takes %.2f times as long (%.2f to %.2f)",
                               point->slowdown.value, point->slowdown_low, point->slowdown_high);
}

/* Of points that are found sensitive: by their slowdown, or else by response time alone. */
static void say_cost(GString *text, const Curve *curve, struct points points)
{
    const struct point *slowed = surely_slowed_point(points);
    if (slowed) {
        say_how_long(text, slowed);
        return;
    }
    g_autofree char *change = response_change_text(curve, sure_rise(points));
    g_string_append_printf(text, "answers later: %s", change);
}

/* Without the proof that an all-clear needs, the upper end is no promise. */
static void say_range(GString *text, const Assessment *assessment, const struct point *point)
{
    g_string_append_printf(
        text, "%s by %s to %s", first_doubt(assessment) ? "seems to slow" : "slows",
        percent_text(point->slowdown_low).text, percent_text(point->slowdown_high).text);
}

static void say_taken(GString *text, const Curve *curve, const char *limit, double bytes)
{
    g_string_append_printf(text, " with %s%s of the %s shared cache taken", limit,
                           text_bytes(bytes).text,
                           text_bytes(curve->header->p_setup->cache_size).text);
}

static char *end_sentence(GString *text)
{
    return g_string_free(g_string_append_c(text, '.'), false);
}

static char *word_cache_cost(const Assessment *assessment)
{
    const Curve *curve = assessment->curve;
    struct points sizes = curve_points_of(curve, PRESSURE_CACHE);
    const struct point *slowed = surely_slowed_point(sizes),
                       *between = point_in_between(assessment);
    if (obstacle_of(assessment))
        return g_strdup_printf("Inconclusive: %s.", obstacle_of(assessment)->cause);
    if (!hardest_point(sizes))
        return g_strdup_printf("Inconclusive: no size was trusted (%s).",
                               trust_text(&sizes.end[-1]));
    GString *text = g_string_new(NULL);
    if (slowed) {
        g_string_append(text, assessment->verdict ? "Sensitive: it " : "It ");
        struct point told = telling_point(sizes);
        say_how_long(text, &told);
        say_taken(text, curve, "", point_taken_bytes(&told));
        g_string_append(text, assessment->verdict ? "" : ", but not for want of cache");
    } else if (assessment->verdict == VERDICT_SENSITIVE) {
        say_cost(g_string_append(text, "Sensitive: it "), curve, sizes);
    } else if (assessment->verdict == VERDICT_INSENSITIVE) {
        g_string_append(text, "Insensitive: it slows by under 5%");
        say_taken(text, curve, "up to ", assessment->safe_bytes);
    } else if (between) {
        g_string_append(text, "It ");
        say_range(text, assessment, between);
        say_taken(text, curve, "", point_taken_bytes(between));
    } else {
        g_string_append_printf(text,
                               "Inconclusive: no %sslowdown showed, but one could have been missed",
                               maybe_slowed_point(sizes) ? "sure " : "");
    }
    return end_sentence(text);
}

static char *word_need(const Assessment *assessment)
{
    const struct working_set *need = &assessment->working_set;
    if (need->bound == BOUND_UNKNOWN)
        return findings_with_code(assessment->findings, finding_row(FINDING_NO_PROBE)->code)
                   ? g_strdup("How much cache it needs is not known.")
                   : NULL;
    bool as_here = need->bound == BOUND_AT_MOST &&
                   (may_need_more(assessment) || assessment->verdict == VERDICT_INCONCLUSIVE);
    const struct miss_shape *shape = &assessment->miss_shape;
    const char *phase = need->of_a_phase ? " in its hungriest phase" : "";
    if (shape->appetite == APPETITE_STARVED && shape->wanted_bytes > working_set_bytes(need))
        return g_strdup_printf("It wants about %s of cache, and ran here with %s%s.",
                               text_bytes(shape->wanted_bytes).text,
                               text_bytes(fmax(shape->held_bytes, need->held.bytes)).text, phase);
    return g_strdup_printf("It needs %s of cache%s%s.", working_set_text(need).text, phase,
                           need->bound == BOUND_AT_LEAST ? ", and may have been short already"
                           : as_here                     ? " to run as fast as it did here"
                                                         : "");
}

static char *word_next_step(const Assessment *assessment)
{
    const Findings *findings = assessment->findings;
    const Finding *gravest = findings_gravest(findings, WITHHOLDS_PASS, WITHHOLDS_CURVE),
                  *proof = first_doubt(assessment), *with_command = NULL;
    bool needs_time = false;
    EACH_FINDING (finding, findings) {
        with_command = with_command || !finding->command ? with_command : finding;
        needs_time |= finding->kind == FINDING_IN_BETWEEN;
    }
    g_autofree char *which = needs_time ? name_open_verdict(assessment) : NULL;
    if (needs_time)
        return g_strdup_printf("Next: for a sure verdict%s, measure for about %s longer.", which,
                               text_span(assessment->until_sure_ns).text);
    if (with_command && with_command->kind == FINDING_CAUSE_OPEN)
        return g_strdup("Next: tell cache from memory bandwidth, with the command below.");
    if (with_command && !is_decided(assessment))
        return g_strdup("Next: see the warning below that ends with a command.");
    const Finding *first = gravest ? gravest : is_decided(assessment) ? NULL : proof;
    return first && first->remedy
               ? g_strdup_printf("Next: %s.",
                                 first->first_remedy ? first->first_remedy : first->remedy)
               : NULL;
}

static void say_what_is_safe(GString *text, const Assessment *assessment)
{
    bool unproven =
        curve_may_read_low(assessment->curve) || (!assessment->verdict && first_doubt(assessment));
    if (assessment->safe_bytes > 0)
        g_string_append_printf(text, " Taking %s %s it under 5%%.",
                               text_bytes(assessment->safe_bytes).text,
                               unproven ? "seems to cost" : "costs");
}

static void say_shape(GString *text, const Assessment *assessment)
{
    const Curve *curve = assessment->curve;
    struct points sizes = curve_points_of(curve, PRESSURE_CACHE);
    if (surely_slowed_point(sizes)) {
        struct point told = telling_point(sizes);
        if (told.target.bytes < assessment->working_set.held.low_bytes &&
            occupancy_is_useful(told.target, curve->header->p_setup->cache_size))
            g_string_append_printf(text, " With %s taken, it held only %s.",
                                   text_bytes(point_taken_bytes(&told)).text,
                                   text_bytes(told.target.bytes).text);
    }
    say_what_is_safe(text, assessment);
    if (isfinite(assessment->knee_bytes) && !curve_is_sparse(curve))
        g_string_append_printf(text, " The cost reaches 5%% with %s %s taken.",
                               assessment->knee_is_bound ? "at most" : "about",
                               text_bytes(assessment->knee_bytes).text);
}

static void say_what_was_lost(GString *text, const Curve *curve)
{
    struct occupancy before = curve_point_at(curve, 0)->target,
                     after = curve_held_when_pressed(curve);
    if (isnan(before.bytes) || isnan(after.bytes))
        return;
    if (occupancy_is_surely_less(after, before))
        g_string_append_printf(text, " It lost %s of the %s that it held.",
                               text_bytes(before.bytes - after.bytes).text,
                               text_bytes(before.bytes).text);
    else
        g_string_append(text, " It lost no measurable part of what it held.");
}

static void say_reach(GString *text, const Assessment *assessment)
{
    /* Pirates that found little room show a cache that other tenants have filled. */
    const double LITTLE_ROOM = 1.0 / 8;
    const PerfHeader__PirateSetup *pirates = assessment->curve->header->p_setup;
    bool need_known = assessment->working_set.bound != BOUND_UNKNOWN;
    g_string_append_printf(text, " This says nothing of taking more than %s.",
                           text_bytes(assessment->safe_bytes).text);
    if (assessment->curve->cleared_by_misses)
        g_string_append(text, " It has too few misses to cost that much.");
    if (need_known)
        say_what_was_lost(text, assessment->curve);
    if (may_need_more(assessment) || (!need_known && pirates->has_capacity_bytes &&
                                      assessment->safe_bytes < LITTLE_ROOM * pirates->cache_size))
        g_string_append(text,
                        " It may have been short of cache already, and run faster with more.");
}

/* Of the bandits, or of a neighbour. */
static void say_why_open(GString *text, const Assessment *assessment, struct points points)
{
    const struct point *point = maybe_slowed_point(points);
    if (!assessment->usable || !hardest_point(points)) {
        g_string_append_printf(text, "nothing trusted was measured (%s)",
                               trust_text(&points.end[-1]));
    } else if (point && point->fault == FINDING_LOST_CACHE) {
        g_string_append(text,
                        "it slowed at a rate at which it also lost cache, so either could be why");
    } else if (point) {
        g_string_append(text, "it ");
        say_range(text, assessment, point);
    } else {
        g_string_append(text, "no slowdown showed, but one could have been missed");
    }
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

/* NULL where the opening has said it all. */
static char *word_cache_details(const Assessment *assessment)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (assessment->verdict == VERDICT_SENSITIVE)
        say_shape(text, assessment);
    else if (assessment->verdict == VERDICT_INSENSITIVE)
        say_reach(text, assessment);
    else
        say_what_is_safe(text, assessment);
    say_scope(text, assessment);
    if (assessment->traffic &&
        hardest_point(curve_points_of(assessment->curve, PRESSURE_BANDWIDTH)))
        g_string_append(text, " Taking cache also causes memory traffic, and traffic alone may "
                              "slow it as much.");
    return text->len ? g_strdup(g_strchug(text->str)) : NULL;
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
        other = rates.begin < rates.end ? ", and bandwidth is not ruled out"
                                        : "; memory bandwidth was not tested";
    if (assessment->limited_by == LIMITED_BANDWIDTH && assessment->verdict != VERDICT_INSENSITIVE &&
        assessment->traffic != TRAFFIC_SHOWN)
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
    GString *text = g_string_new(openings[verdict]);
    if (verdict == VERDICT_SENSITIVE) {
        say_cost(g_string_append(text, "it "), assessment->curve, rates);
        if (shown)
            g_string_append_printf(text, " with %s GB/s taken", text_number(shown->gb_per_s).text);
        g_string_append_c(text, '.');
    } else if (verdict == VERDICT_INSENSITIVE) {
        g_string_append_printf(text, "it slows by under 5%% with up to %s GB/s taken.",
                               text_number(top->gb_per_s).text);
    } else {
        say_why_open(text, assessment, rates);
        if (top && top == maybe_slowed_point(rates))
            g_string_append_printf(text, " with %s GB/s taken", text_number(top->gb_per_s).text);
        g_string_append_c(text, '.');
    }
    return g_string_free(text, false);
}

static char *word_bandits_reach(const Curve *curve, struct points rates)
{
    unsigned bandits = curve->header->p_setup->n_pirates;
    return curve_was_asked_for(curve, rates.begin) && rates.end[-1].gb_per_s > 0
               ? g_strdup_printf("%u bandit%s reached %s GB/s, which may be far from filling the "
                                 "memory system; -j adds more.",
                                 bandits, bandits == 1 ? "" : "s",
                                 text_number(rates.end[-1].gb_per_s).text)
               : NULL;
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
        say_cost(g_string_append(text, "it "), assessment->curve, alone);
    } else if (verdict == VERDICT_INSENSITIVE) {
        g_string_append(text, "it slows by under 5%");
    } else {
        say_why_open(text, assessment, alone);
    }
    if (verdict && point->neighbour_cpus < BUSY)
        g_string_append_printf(text, ", while that command is busy %.0f%% of the time",
                               100 * point->neighbour_cpus);
    return end_sentence(text);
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

static void add_paragraph(GPtrArray *paragraphs, char *text)
{
    if (text)
        g_ptr_array_add(paragraphs, text);
}

/* The first is of the cost: of losing cache or, without a sweep, of what took its place. */
static GPtrArray *word_verdicts(const Assessment *assessment)
{
    const Curve *curve = assessment->curve;
    GPtrArray *paragraphs = g_ptr_array_new_with_free_func(g_free);
    struct points rates = curve_points_of(curve, PRESSURE_BANDWIDTH),
                  neighbours = curve_points_of(curve, PRESSURE_NEIGHBOUR);
    bool has_rates =
        rates.begin < rates.end && assessment->usable &&
        (curve_was_asked_for(curve, rates.begin) || isfinite(rates.begin->slowdown.value));
    const struct point *worst = NULL;
    if (curve_is_of_cache(curve) || !assessment->usable) {
        add_paragraph(paragraphs, word_cache_cost(assessment));
        add_paragraph(paragraphs, word_cache_details(assessment));
    } else if (!has_rates && (worst = slowest_point(neighbours))) {
        add_paragraph(paragraphs, word_neighbour(assessment, worst));
    }
    if (curve_is_of_cache(curve) && (has_rates || assessment->limited_by != LIMITED_UNKNOWN))
        add_paragraph(paragraphs, word_limit(assessment, rates));
    if (has_rates) {
        add_paragraph(paragraphs, word_bandwidth(assessment, rates));
        add_paragraph(paragraphs, word_bandits_reach(curve, rates));
    }
    EACH_OF (point, neighbours)
        if (point != worst && (assessment->usable || neighbour_let_down(point)))
            add_paragraph(paragraphs, word_neighbour(assessment, point));
    if (curve->requests)
        add_paragraph(paragraphs, word_response(curve));
    return paragraphs;
}

void word_assessment(Assessment *assessment)
{
    const Finding *doubt = first_doubt(assessment);
    GString *all = g_string_new(NULL);
    assessment->paragraphs = word_verdicts(assessment);
    assessment->opening[COST_LINE] = g_ptr_array_steal_index(assessment->paragraphs, 0);
    assessment->opening[NEED_LINE] = word_need(assessment);
    assessment->opening[NEXT_LINE] = word_next_step(assessment);
    for (size_t line = 0; line < OPENING_LINES; line++)
        if (assessment->opening[line])
            g_string_append_printf(all, "%s%s", line ? " " : "", assessment->opening[line]);
    for (size_t i = 0; i < assessment->paragraphs->len; i++)
        g_string_append_printf(all, " %s", (char *)assessment->paragraphs->pdata[i]);
    if (doubt)
        g_string_append_printf(all, " Doubt: %s.", doubt->cause);
    assessment->sentence = g_string_free(all, false);
}
