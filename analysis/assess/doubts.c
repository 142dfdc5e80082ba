#include "analysis/assess/doubts.h"

#include "analysis/assess/verdict.h"
#include "analysis/curve/pace.h"
#include "base/text.h"

#include <math.h>

/* Whole runs could be made, and are not what was measured already. A service's client mostly runs
 * for a set time, which they would not tell apart. */
static bool whole_runs_help(const Curve *curve)
{
    return !is_of_a_service(curve->header) && !work_is_whole(curve->work);
}

static void offer_whole_runs(const Curve *curve, Finding *finding, const char *condition)
{
    g_autofree char *remedy = g_strconcat("use --work=run", condition, NULL);
    if (whole_runs_help(curve))
        finding_offer(finding, remedy);
}

static void doubt_the_file(const Curve *curve, Findings *findings)
{
    if (job_failed(curve))
        FIND(findings, JOB_FAILED);
    if (!curve->complete)
        FIND(findings, CUT_SHORT);
    /* An interrupt is the usual way to leave a process that was attached to. */
    if (curve->tally->end.cause == END__CAUSE__INTERRUPTED &&
        !curve->header->t_setup->has_attached_pid)
        FIND(findings, JOB_INTERRUPTED);
}

static void doubt_the_clock(const Curve *curve, Findings *findings)
{
    if (curve->clock != CLOCK_TIED)
        return;
    if (curve->work == WORK_RUN)
        FIND(findings, RUNS_FOR_A_SET_TIME);
    else if (!work_is_figure(curve->work))
        offer_whole_runs(curve, FIND(findings, TIED_TO_CLOCK, work_description(curve->work)),
                         " if the job is of a set size");
    else if (curve_point_under(curve, clock_test())->slowdown_high < 1 / NOTICEABLE_SLOWDOWN)
        FIND(findings, FIGURE_IMPROVED);
    else
        FIND(findings, FIGURE_UNMOVED);
}

/* Beside a slowdown that showed, a small part that was missed changes little. */
static void doubt_the_coverage(const Curve *curve, bool shows_slowdown, Findings *findings)
{
    const struct coverage *coverage = &curve->coverage;
    const struct series *series = curve->series;
    double percent = floor(100 * MIN(coverage->at_work, coverage->measured));
    if (!curve->tally->region_name &&
        coverage->inside < (shows_slowdown ? MOST_OF_THE_JOB : NEARLY_ALL_OF_THE_JOB))
        FIND(findings, REGIONS_ONLY, floor(100 * coverage->inside));
    if (!curve_misses_part_of_the_job(curve) ||
        (shows_slowdown && percent >= 100 * MOST_OF_THE_JOB))
        return;
    if (coverage->at_work >= NEARLY_ALL_OF_THE_JOB &&
        (double)(series->samples - series->faults[FINDING_NONE] - series->faults[FINDING_IDLE]) >
            PERSISTENT_SHARE * (double)series->samples)
        FIND(findings, PART_REJECTED, percent);
    else
        offer_whole_runs(curve,
                         FIND(findings, PART_WITHOUT_WORK, percent, work_description(curve->work)),
                         " for the whole job");
}

/* Whether the CPUs could have been under different caches without a check noticing. */
static void doubt_the_sharing(const Curve *curve, Findings *findings)
{
    const double FEWEST_CHECKS = 10;
    const PerfHeader *header = curve->header;
    const Machine *machine = header->machine;
    const struct cpu_checks *others = curve->series->other_cpus;
    if (header_is_original(header) ||
        (machine && machine->has_under_hypervisor && !machine->under_hypervisor))
        return;
    if (!header->p_setup->load_batch || (header->t_setup->n_cpus > 1 && !others)) {
        FIND(findings, SHARING_UNPROVEN);
        return;
    }
    bool few = false;
    for (size_t i = 0; i + 1 < header->t_setup->n_cpus; i++) {
        if (others[i].made < FEWEST_CHECKS * header->p_setup->n_pirates) {
            few = true;
        } else if (others[i].apart > MOST_FAILED_CHECKS * others[i].made) {
            FIND(findings, CPU_APART, header->t_setup->cpus[i + 1],
                 100 * others[i].apart / others[i].made);
            return;
        }
    }
    if (few)
        FIND(findings, CPUS_UNCHECKED);
}

static void doubt_the_measurement(const Curve *curve, Findings *findings)
{
    const struct point *faster = curve_speed_up(curve);
    g_autofree char *when = faster ? point_circumstance(curve->header, faster) : NULL;
    if (!work_is_whole(curve->work) &&
        (curve->settling == SETTLING_FAILS || curve->estimate.cleaning.early_visits))
        offer_whole_runs(
            curve, FIND(findings, UNSETTLED, text_duration((double)curve->tally->settle_ns).text),
            "");
    if (faster && curve->clock != CLOCK_TIED)
        findings_add(findings, work_is_figure(curve->work) ? FINDING(FIGURE_FASTER, when)
                                                           : FINDING(FASTER, when));
    if (work_is_pace(curve->work) && pace_misses_the_kernel(curve->series))
        offer_whole_runs(curve,
                         FIND(findings, PACE_IN_KERNEL,
                              floor(100 * curve->series->kernel_ns / curve->series->cpu_ns)),
                         "");
    if (work_is_figure(curve->work) && curve->series->without_figure)
        FIND(findings, FIGURE_MISSING, curve->series->without_figure);
    if (curve->tally->scope.region != WHOLE_PROGRAM && regions_share_their_cost(curve->series))
        FIND(findings, WAITS_IN_REGIONS);
}

/* A phase that the slowdown leaves out may cost more than all that it shows. */
static void doubt_short_phases(const Curve *curve, bool shows_slowdown, Findings *findings)
{
    const struct short_phases *phases = &curve->short_phases;
    if (all_are_slowed(curve) || surely_slowed_point(curve_points_of(curve, PRESSURE_CACHE)))
        return;
    if (curve_hides_slow_samples(curve) && !curve->cleared_by_misses)
        offer_whole_runs(curve, FIND(findings, SLOW_STRETCH, ceil(100 * phases->odd_cost)), "");
    if (curve_has_hungry_bursts(curve))
        offer_whole_runs(curve, FIND(findings, HUNGRY_PHASE), "");
    if (shows_slowdown || phases->chance_unvisited <= INTERVAL_MISS / 2)
        return;
    Finding *finding = FIND(findings, UNVISITED_STRETCH, ceil(100 * phases->longest_gap));
    if (can_be_run_whole(curve->header))
        finding_offer(finding, "repeat it with --runs=auto");
}

static void ask_for_proof(const Curve *curve, Findings *findings)
{
    const double FAR_MORE = 4;
    const struct point *test = curve_point_under(curve, clock_test()),
                       *largest = hardest_point(curve_points_of(curve, PRESSURE_CACHE));
    double baseline_bytes = (double)curve->header->p_setup->baseline_bytes;
    if (curve->header->p_setup->size_in_doubt)
        FIND(findings, SIZE_IN_DOUBT);
    if (largest && point_taken_bytes(largest) < FAR_MORE * baseline_bytes)
        FIND(findings, LITTLE_TAKEN, text_bytes(point_taken_bytes(largest)).text,
             text_bytes(baseline_bytes).text);
    if (curve->cleared_by_misses)
        return;
    if (!work_is_whole(curve->work) && curve->settling == SETTLING_UNKNOWN)
        FIND(findings, SETTLING_UNKNOWN);
    if (curve_may_miss_a_thread(curve))
        finding_advise(FIND(findings, OTHER_THREADS, work_description(curve->work)),
                       "use %s--work=%s if that counts the work of all",
                       whole_runs_help(curve) ? "--work=run, or " : "", work_keyword(curve->work));
    if (test && test->samples && test->fault == FINDING_TOOK_TOO_LITTLE)
        FIND(findings, CLOCK_TEST_STARVED);
    else if (curve->clock < CLOCK_PASSED)
        finding_advise(FIND(findings, CLOCK_UNTESTED), "%s",
                       work_is_whole(curve->work) ? "allow more runs, with --runs or --budget"
                       : test                     ? "measure a longer run"
                                                  : "record it again");
}

void find_doubts(const Curve *curve, bool shows_slowdown, Findings *findings)
{
    doubt_the_file(curve, findings);
    if (!curve->estimate.has_curve)
        return;
    doubt_the_sharing(curve, findings);
    /* Few misses are proof whatever its work is like. */
    if (!curve->cleared_by_misses) {
        doubt_the_clock(curve, findings);
        doubt_the_coverage(curve, shows_slowdown, findings);
        doubt_the_measurement(curve, findings);
    }
    if (header_is_original(curve->header))
        return;
    doubt_short_phases(curve, shows_slowdown, findings);
    if (!shows_slowdown)
        ask_for_proof(curve, findings);
}

bool is_about_to_show_a_slowdown(const Assessment *assessment)
{
    const struct point *largest = hardest_point(curve_points_of(assessment->curve, PRESSURE_CACHE));
    g_autoptr(Findings) lasting = findings_new();
    find_doubts(assessment->curve, true, lasting);
    return largest && lasting->len == 0 && point_leans_to_a_slowdown(largest);
}

void doubt_if_starved(Assessment *assessment)
{
    const struct miss_shape *shape = &assessment->miss_shape;
    const Curve *curve = assessment->curve;
    if (shape->appetite == APPETITE_STARVED && curve->estimate.has_curve &&
        !all_show_a_slowdown(curve))
        FIND(assessment->findings, STARVED, text_bytes(shape->held_bytes).text,
             text_bytes(shape->wanted_bytes).text);
}
