#include "analysis/show/report/report.h"

#include "analysis/findings/wording.h"
#include "analysis/show/report/causes_report.h"
#include "analysis/show/report/explanations.h"
#include "analysis/show/report/misses_report.h"
#include "analysis/show/report/points_table.h"
#include "base/cpus.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>

enum { COMMAND_CHARACTERS = 200 };

static void add_fact(GPtrArray *facts, const char *heading, char *text)
{
    if (!text)
        return;
    g_ptr_array_add(facts, g_strdup(heading));
    g_ptr_array_add(facts, text);
}

static char *describe_setup(const Curve *curve)
{
    const PerfHeader__TargetSetup *target = curve->header->t_setup;
    const PerfHeader__PirateSetup *pirates = curve->header->p_setup;
    g_autofree char *target_cpus = target->n_cpus ? cpu_list_text(target->cpus, target->n_cpus)
                                                  : cpu_list_text(&target->cpu, 1);
    g_autofree char *pirate_cpus = cpu_list_text(pirates->cpu, pirates->n_cpu);
    GString *text = g_string_new(text_bytes(pirates->cache_size).text);
    if (pirates->ways)
        g_string_append_printf(text, ", %u ways", pirates->ways);
    g_string_append_printf(text, "; target on CPU %s, pirate%s on CPU %s", target_cpus,
                           pirates->n_pirates > 1 ? "s" : "", pirate_cpus);
    if (pirates->kernel && strcmp(pirates->kernel, "auto") != 0 && curve_is_of_cache(curve))
        g_string_append_printf(text, " (%s loop)", pirates->kernel);
    return g_string_free(text, false);
}

static char *describe_bandits(const PerfHeader__PirateSetup *pirates)
{
    return pirates->bandit_loop
               ? g_strdup_printf("%s GB/s at start-up, by %s",
                                 text_number(pirates->bandit_gb_per_s).text, pirates->bandit_loop)
               : NULL;
}

static char *describe_client(const PerfHeader__TargetSetup *target)
{
    if (!target->has_client)
        return NULL;
    g_autofree char *command = text_from_bytes(target->client);
    g_autofree char *short_command = text_shortened(command, COMMAND_CHARACTERS);
    g_autofree char *cpus = cpu_list_text(target->client_cpus, target->n_client_cpus);
    bool shared = target->n_client_cpus && target->client_cpus[0] == target->cpu;
    return g_strdup_printf("on CPU %s%s: %s", cpus,
                           shared ? ", which it shares with the target" : "", short_command);
}

static char *describe_work(const Curve *curve)
{
    const Tally *tally = curve->tally;
    if (curve->work == WORK_NONE)
        return g_strdup("none found");
    GString *text = g_string_new(work_description(curve->work));
    if (tally->work.name)
        g_string_append_printf(text, " (%s)", tally->work.name);
    if (curve->has_cost && !work_is_figure(curve->work))
        g_string_append_printf(text, ", against %s",
                               cost_is_cycles(&tally->scope) ? "cycles" : "CPU time");
    if (tally->region_name)
        g_string_append_printf(text, " inside the region %s", tally->region_name);
    else if (tally->scope.region == ANY_REGION)
        g_string_append(text, " inside regions (--region gives a curve for each)");
    if (curve->estimate.at_equal_core_speed)
        g_string_append(text, ", allowing for changes in the core's speed");
    return g_string_free(text, false);
}

static char *describe_baseline(const Curve *curve)
{
    const struct point *baseline = curve_point_at(curve, 0);
    if (!baseline || isnan(baseline->cost_per_work))
        return NULL;
    bool cycles = cost_is_cycles(&curve->tally->scope);
    GString *text = g_string_new(NULL);
    if (curve->work == WORK_RATE)
        g_string_printf(text, "a rate of %s", text_number(1 / baseline->cost_per_work).text);
    else if (curve->work == WORK_TIME)
        g_string_printf(
            text, "a time of %s",
            (curve->tally->figure_has_unit ? text_duration : text_number)(baseline->cost_per_work)
                .text);
    else
        g_string_printf(text, "%s%s per %s",
                        cycles ? text_number(baseline->cost_per_work).text
                               : text_duration(baseline->cost_per_work).text,
                        cycles ? " cycles" : "", work_unit(curve->work));
    if (isfinite(curve->estimate.baseline_spread))
        g_string_append_printf(text, ", varying by ±%.0f%% over the recording",
                               100 * curve->estimate.baseline_spread);
    return g_string_free(text, false);
}

static char *describe_clock_test(const Curve *curve)
{
    const struct point *point = curve_point_under(curve, clock_test());
    if (curve->clock == CLOCK_UNTESTED)
        return NULL;
    return g_strdup_printf("test %s: with %.0f%% of its CPU taken, %s %.2f times as much",
                           clock_finding_name(curve->clock), 100 * point->cpu_taken_share,
                           work_is_figure(curve->work) ? "its figure shows a unit taking"
                                                       : "a unit of work cost",
                           point->slowdown.value);
}

static char *describe_samples(const Curve *curve)
{
    const struct series *series = curve->series;
    bool whole = series->whole_runs;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" PRIu64 " of %" PRIu64 " %s used", series->faults[FINDING_NONE],
                    series->samples, whole ? "whole runs" : "visits");
    if (!whole && curve->tally->settle_ns)
        g_string_append_printf(text, ", after %s to settle",
                               text_duration((double)curve->tally->settle_ns).text);
    if (curve->estimate.cleaning.left_early > 0)
        g_string_append_printf(
            text, "; the first %.0f%% of the time settled too briefly, and is left out",
            ceil(100 * curve->estimate.cleaning.left_early));
    if (curve->estimate.cleaning.outliers)
        g_string_append_printf(text, "; outliers set aside: %zu",
                               curve->estimate.cleaning.outliers);
    return g_string_free(text, false);
}

static char *describe_runs(const Curve *curve)
{
    if (isnan(curve->elapsed_ns))
        return NULL;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%zu, of %s%s", curve->runs, text_duration(curve->elapsed_ns).text,
                    curve->runs > 1 ? " each" : "");
    if (isfinite(curve->peak_rss_bytes))
        g_string_append_printf(text, ", peak memory %s", text_bytes(curve->peak_rss_bytes).text);
    if (isfinite(curve->energy_j))
        g_string_append_printf(text, ", %s J", text_number(curve->energy_j).text);
    return g_string_free(text, false);
}

static char *describe_control(const Curve *curve)
{
    if (!isfinite(curve->overhead_margin))
        return NULL;
    return g_strdup_printf("measuring, with no cache taken, made a run %.3f ± %.3f times as long",
                           curve->overhead, curve->overhead_margin);
}

/* What the miss counter counts, where that is not plainly LLC misses. */
static char *describe_misses(const Curve *curve)
{
    int index = curve->tally->scope.roles.target[ROLE__LLC_MISSES];
    return index < 0 ? NULL : g_strdup(curve->header->t_setup->ctr[index]->meaning);
}

static char *describe_need(const Assessment *assessment)
{
    const struct working_set *need = &assessment->working_set;
    if (need->bound == BOUND_UNKNOWN)
        return NULL;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "held %s (%s to %s) at its best speed here",
                    text_bytes(need->held.bytes).text, text_bytes(need->held.low_bytes).text,
                    text_bytes(need->held.high_bytes).text);
    if (isfinite(need->ways))
        g_string_append_printf(text, "; needs %s%.0f way%s",
                               need->bound == BOUND_AT_LEAST ? "at least " : "", need->ways,
                               need->ways == 1 ? "" : "s");
    return g_string_free(text, false);
}

GPtrArray *report_facts(const Assessment *assessment)
{
    const Curve *curve = assessment->curve;
    GPtrArray *facts = g_ptr_array_new_with_free_func(g_free);
    add_fact(facts, "cache", describe_setup(curve));
    add_fact(facts, "target", describe_need(assessment));
    if (curve->header->t_setup->n_cpus == 1)
        add_fact(
            facts, "threads",
            g_strdup("it had one CPU, and may have sized itself to that; -c all gives it more"));
    add_fact(facts, "bandits", describe_bandits(curve->header->p_setup));
    add_fact(facts, "client", describe_client(curve->header->t_setup));
    add_fact(facts, "work", describe_work(curve));
    add_fact(facts, "misses", describe_misses(curve));
    add_fact(facts, "baseline", describe_baseline(curve));
    add_fact(facts, "clock", describe_clock_test(curve));
    add_fact(facts, "samples", describe_samples(curve));
    add_fact(facts, "runs", describe_runs(curve));
    add_fact(facts, "control", describe_control(curve));
    return facts;
}

static void print_findings(const Findings *findings, bool doubts, FILE *out, enum style style)
{
    EACH_FINDING (finding, findings) {
        g_autofree char *text = finding_paragraph(finding);
        if (doubts ? finding_is_doubt(finding) : finding_is_mere_warning(finding))
            print_styled(out, style, TONE_DOUBT, doubts ? "doubt: " : "warning: ", text);
    }
}

void print_warnings(const Findings *findings, FILE *out, enum style style)
{
    print_findings(findings, false, out, style);
}

static void print_details(const Assessment *assessment, FILE *out, enum style style)
{
    g_autoptr(GPtrArray) facts = report_facts(assessment);
    fputc('\n', out);
    for (size_t i = 0; i < facts->len; i += 2) {
        g_autofree char *lead =
            g_strdup_printf(style == STYLE_MARKDOWN ? "%s: " : "%-10s", (char *)facts->pdata[i]);
        print_styled(out, style, TONE_PLAIN, lead, facts->pdata[i + 1]);
    }
    bool warns = false;
    EACH_FINDING (finding, assessment->findings)
        warns |= finding_is_mere_warning(finding);
    fputs(warns ? "\n" : "", out);
    print_warnings(assessment->findings, out, style);
}

static void print_answer(const Assessment *assessment, FILE *out, enum style style)
{
    for (size_t line = 0; line < OPENING_LINES; line++) {
        if (!assessment->opening[line])
            continue;
        fputs(line == COST_LINE || style == STYLE_MARKDOWN ? "\n" : "", out);
        print_styled(out, style, TONE_STRONG, "", assessment->opening[line]);
    }
    for (size_t i = 0; i < assessment->paragraphs->len; i++) {
        fputc('\n', out);
        print_styled(out, style, TONE_PLAIN, "", assessment->paragraphs->pdata[i]);
    }
    fputs(first_doubt(assessment) ? "\n" : "", out);
    print_findings(assessment->findings, true, out, style);
}

void print_explanation(char *text, FILE *out, enum style style)
{
    if (style == STYLE_MARKDOWN) {
        fputc('\n', out);
        print_styled(out, style, TONE_PLAIN, "", text);
    }
    g_free(text);
}

void report_print(const Assessment *assessment, FILE *out, enum style style)
{
    const Curve *curve = assessment->curve;
    g_autofree char *command = text_shortened(curve->command, COMMAND_CHARACTERS);
    fputs(style == STYLE_MARKDOWN ? "### " : "", out);
    print_styled(out, style, TONE_PLAIN, "", command);
    print_answer(assessment, out, style);
    g_autoptr(Causes) causes = find_causes(curve);
    g_autofree char *first_causes = causes_paragraph(assessment, causes);
    if (first_causes) {
        fputc('\n', out);
        print_styled(out, style, TONE_PLAIN, "", first_causes);
    }
    print_explanation(explain_origin(curve), out, style);
    print_explanation(explain_method(curve), out, style);
    for (enum pressure_kind kind = 0; kind <= PRESSURE_KINDS; kind++) {
        g_autoptr(Table) table = kind < PRESSURE_KINDS
                                     ? points_table(curve, kind, style != STYLE_MARKDOWN)
                                     : response_table(curve);
        if (!table)
            continue;
        fputc('\n', out);
        table_print(table, out, style);
        print_explanation(kind < PRESSURE_KINDS ? explain_points(curve, kind) : explain_response(),
                          out, style);
    }
    miss_curve_print(assessment, false, out, style);
    print_details(assessment, out, style);
}
