#include "analysis/assess/open_questions.h"

#include "analysis/assess/verdict.h"
#include "base/statistics.h"
#include "proto/command_line.h"

#include <math.h>

static const struct point *in_between(const Assessment *assessment, struct points points)
{
    bool understated = findings_gravest(assessment->findings, WITHHOLDS_PASS, WITHHOLDS_CURVE);
    return understated || verdict_on(assessment, points) == VERDICT_SENSITIVE
               ? NULL
               : maybe_slowed_point(points);
}

const struct point *point_in_between(const Assessment *assessment)
{
    return in_between(assessment, curve_points_of(assessment->curve, PRESSURE_CACHE));
}

/* A size, or else a rate or a neighbour that was asked for. */
static const struct point *first_in_between(const Assessment *assessment)
{
    struct points groups[MAX_GROUPS];
    for (size_t i = 0, count = curve_groups(assessment->curve, groups); i < count; i++) {
        const struct point *point = in_between(assessment, groups[i]);
        if (point && point_counts(point))
            return point;
    }
    return NULL;
}

char *name_open_verdict(const Assessment *assessment)
{
    const struct point *point = first_in_between(assessment);
    if (point->condition.kind != PRESSURE_NEIGHBOUR)
        return g_strdup(point->condition.kind == PRESSURE_BANDWIDTH ? " on bandwidth" : "");
    g_autofree char *beside = point_circumstance(assessment->curve->header, point);
    return g_strconcat(" ", beside, NULL);
}

bool cause_needs_bandits(const Assessment *assessment)
{
    struct points rates = curve_points_of(assessment->curve, PRESSURE_BANDWIDTH);
    bool measured = false;
    EACH_OF (point, rates)
        measured |= isfinite(point->slowdown.value);
    return assessment->traffic == TRAFFIC_POSSIBLE && !measured;
}

/* An interval narrows with the root of the time. At the time that would just do if the estimate
 * stayed where it is, the chance is even; at twice that, it is four in five. */
static double times_as_long_to_be_sure(const struct point *point)
{
    const double FOR_FOUR_IN_FIVE = 2;
    struct slowdown by_chance = point->slowdown;
    by_chance.log_excess = 0;
    double above = log(by_chance.value / NOTICEABLE_SLOWDOWN), excess = point->slowdown.log_excess,
           margin = fabs(log(slowdown_bound(by_chance, INTERVAL_MISS, above > 0 ? -1 : +1) /
                             by_chance.value));
    /* No time narrows the excess. An estimate within it is left to whole runs, which have none. */
    double distance = above > excess ? above - excess : fabs(above);
    /* An estimate whose margin is over 5% is near the line only by chance, and will move. */
    distance = fmax(distance, (margin - log(NOTICEABLE_SLOWDOWN)) / NORMAL_95);
    return FOR_FOUR_IN_FIVE * fmax(pow(margin / distance, 2), 1);
}

/* By the command that the recorder gave when it declined to repeat the job. */
static bool was_told_to_go_on_for(const Findings *findings, double needed_ns)
{
    const Finding *told = findings_with_code(findings, finding_row(FINDING_NOT_REPEATED)->code);
    for (char **word = told ? told->command : NULL; word && *word; word++)
        if (g_str_has_prefix(*word, "--budget"))
            return false;
    return told && needed_ns <= USUAL_BUDGET_NS;
}

static void ask_for_time(Assessment *assessment, const struct point *point)
{
    const double WORTH_WAITING_NS = 3600e9;
    const Curve *curve = assessment->curve;
    const PerfHeader__TargetSetup *target = curve->header->t_setup;
    double spent_ns = (double)curve->runs * curve->elapsed_ns,
           needed_ns = spent_ns * times_as_long_to_be_sure(point);
    if (isnan(needed_ns))
        return;
    assessment->until_sure_ns = needed_ns - spent_ns;
    g_autofree char *which = name_open_verdict(assessment);
    if (needed_ns > WORTH_WAITING_NS) {
        FIND(assessment->findings, TOO_NEAR_TO_TELL, which);
        return;
    }
    Finding *finding = FIND(assessment->findings, IN_BETWEEN, which, text_span(needed_ns).text);
    if (target->has_client && !work_is_whole(curve->work)) {
        finding_advise(finding, "let the client run for that long");
        return;
    }
    if (was_told_to_go_on_for(assessment->findings, needed_ns))
        return;
    bool repeats = can_be_run_whole(curve->header);
    g_autofree char *time =
        g_strdup_printf("%s=%.0fs", repeats ? "--budget" : "--duration", ceil(needed_ns / 1e9));
    finding_advise(finding, repeats ? "if it is safe to repeat" : "to measure for that long");
    finding_suggest(finding,
                    repeat_command(curve->header, curve->name,
                                   (const char *[]){time, repeats ? "--runs=auto" : NULL, NULL}));
}

void find_open_questions(Assessment *assessment)
{
    const Curve *curve = assessment->curve;
    const struct point *between = first_in_between(assessment);
    assessment->until_sure_ns = NAN;
    if (between)
        ask_for_time(assessment, between);
    if (cause_needs_bandits(assessment))
        finding_suggest(FIND(assessment->findings, CAUSE_OPEN),
                        repeat_command(curve->header, curve->name,
                                       (const char *[]){"--pressure=cache,bandwidth", NULL}));
}
