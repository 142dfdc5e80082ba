#include "analysis/assess/compare/comparable.h"

#include "analysis/findings/wording.h"
#include "base/statistics.h"
#include "base/text.h"

#include <math.h>

static char *why_machines_differ(const PerfHeader *a, const PerfHeader *b)
{
    const PerfHeader__PirateSetup *first = a->p_setup, *second = b->p_setup;
    if (first->cache_size != second->cache_size || first->ways != second->ways)
        return g_strdup_printf(
            "they were recorded on different caches (%s with %u ways, and %s with %u)",
            text_bytes(first->cache_size).text, first->ways, text_bytes(second->cache_size).text,
            second->ways);
    const Machine *one = a->machine ? a->machine : &(Machine){0},
                  *other = b->machine ? b->machine : &(Machine){0};
    if (g_strcmp0(one->cpu, other->cpu) || g_strcmp0(one->architecture, other->architecture) ||
        one->cpus != other->cpus)
        return g_strdup_printf(
            "they were recorded on different machines (%s with %u CPUs, and %s with %u)",
            one->cpu ? one->cpu : "unknown", one->cpus, other->cpu ? other->cpu : "unknown",
            other->cpus);
    return first->sibling == second->sibling
               ? NULL
               : g_strdup("a pirate shared the target's core in one of them only");
}

char *why_unusable(const Assessment *assessment)
{
    const Curve *curve = assessment->curve;
    if (obstacle_of(assessment)) {
        g_autofree char *clause = finding_clause(obstacle_of(assessment));
        return g_strdup_printf("%s has no trusted slowdown, as %s", curve->name, clause);
    }
    return job_failed(curve) ? g_strdup_printf("the job in %s failed", curve->name) : NULL;
}

static bool figures_differ_in_unit(const Curve *a, const Curve *b)
{
    return work_is_figure(a->work) &&
           (a->tally->figure_has_unit != b->tally->figure_has_unit ||
            (!a->tally->figure_has_unit &&
             may_be_of_other_units(a->estimate.baseline_cost, b->estimate.baseline_cost)));
}

char *why_incomparable(Assessment *const sides[SIDE_COUNT])
{
    const Curve *a = sides[BASELINE_SIDE]->curve, *b = sides[CANDIDATE_SIDE]->curve;
    char *reason = why_machines_differ(a->header, b->header);
    if (reason)
        return reason;
    for (enum side side = 0; side < SIDE_COUNT; side++)
        if ((reason = why_unusable(sides[side])))
            return reason;
    if (!work_is_alike(a->work, b->work) || g_strcmp0(a->tally->work.name, b->tally->work.name))
        return g_strdup_printf(
            "they measure different kinds of work (%s, and %s); choose one with --work",
            a->work == b->work ? a->tally->work_text : work_keyword(a->work),
            a->work == b->work ? b->tally->work_text : work_keyword(b->work));
    if (figures_differ_in_unit(a, b))
        return g_strdup_printf("their figures (%s, and %s) seem to be in different units; %s",
                               text_number(a->series->least_figure).text,
                               text_number(b->series->least_figure).text,
                               finding_row(FINDING_FIGURE_JUMPED)->remedy);
    if (g_strcmp0(curve_cost_unit(a), curve_cost_unit(b)))
        return g_strdup("one counts cost in cycles and the other in time");
    return NULL;
}

struct host {
    struct moments load, stolen, frequency_khz;
};

static struct host host_of(const Curve *curve)
{
    struct host host = {{0}};
    for (size_t i = 0; i < curve->tally->runs->len; i++) {
        const Run *run = curve->tally->runs->pdata[i];
        if (!run->before || !run->after)
            continue;
        moments_add(&host.load, run->after->load);
        moments_add(&host.stolen,
                    stolen_share(curve->header, run->before, run->after, (double)run->elapsed_ns));
        moments_add(&host.frequency_khz, (double)run->after->frequency_khz);
    }
    return host;
}

/* Neighbours that take the cache make the baseline dear and the curve flat. When they leave, the
 * slowdown rises though the program costs no more under the pirates. */
static char *why_neighbours_differed(const Curve *a, const Curve *b)
{
    const double FAR_CHEAPER = 0.8;
    const struct point *worst = curve_worst_point(b),
                       *same = worst ? curve_point_like(a, b, worst) : NULL;
    double baseline = b->estimate.baseline_cost / a->estimate.baseline_cost;
    if (!same || a->work != b->work || !(baseline < FAR_CHEAPER) ||
        !(worst->slowdown.value * FAR_CHEAPER > same->slowdown.value) ||
        worst->cost_per_work * FAR_CHEAPER > same->cost_per_work)
        return NULL;
    return g_strdup_printf(
        "the candidate's baseline cost %.0f%% less but it was no faster under the pirates, as when "
        "other tenants leave the cache; alternate the two with --record",
        100 * (1 - baseline));
}

char *why_host_differed(Assessment *const sides[SIDE_COUNT])
{
    const PerfHeader *header = sides[0]->curve->header;
    struct host a = host_of(sides[BASELINE_SIDE]->curve), b = host_of(sides[CANDIDATE_SIDE]->curve);
    /* Smaller differences than these come and go on any shared host. */
    const double STOLEN_SHARE_APART = 0.1, FREQUENCY_APART = 1.2;
    double own_load = cpus_measuring(header);
    double slower_khz = fmin(a.frequency_khz.mean, b.frequency_khz.mean);
    if (a.load.count == 0 || b.load.count == 0)
        return NULL;
    if (fabs(a.stolen.mean - b.stolen.mean) > STOLEN_SHARE_APART)
        return g_strdup_printf("the host was in another state: it took %.0f%% of the CPUs' time "
                               "from one and %.0f%% from "
                               "the other",
                               100 * a.stolen.mean, 100 * b.stolen.mean);
    if (fabs(a.load.mean - b.load.mean) >
        own_load + 1 + (header->machine ? header->machine->cpus / 4.0 : 0))
        return g_strdup_printf(
            "the host was in another state: its load was %.1f for one and %.1f for the other",
            a.load.mean, b.load.mean);
    if (slower_khz > 0 &&
        fmax(a.frequency_khz.mean, b.frequency_khz.mean) > FREQUENCY_APART * slower_khz)
        return g_strdup_printf(
            "the host was in another state: its CPU ran at %.0f MHz for one and %.0f for the other",
            a.frequency_khz.mean / 1e3, b.frequency_khz.mean / 1e3);
    return why_neighbours_differed(sides[BASELINE_SIDE]->curve, sides[CANDIDATE_SIDE]->curve);
}
