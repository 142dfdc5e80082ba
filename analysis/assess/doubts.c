#include "analysis/assess/doubts.h"

#include "base/text.h"

#include <inttypes.h>
#include <math.h>

static void clear_doubt(void *doubt)
{
    g_free(((struct doubt *)doubt)->text);
}

G_GNUC_PRINTF(4, 5)
static void doubt(GArray *doubts, enum doubt_kind kind, const char *code, const char *format, ...)
{
    DECLARE_FORMATTED(text, format);
    g_array_append_val(doubts, ((struct doubt){code, g_steal_pointer(&text), kind}));
}

/* The words, where whole runs could be made and are not what was measured already. */
static const char *if_whole_runs_help(const Curve *curve, const char *words)
{
    return can_be_run_whole(curve->header) && !work_is_whole(curve->work) ? words : "";
}

static void doubt_the_file(const Curve *curve, GArray *doubts)
{
    if (job_failed(curve))
        doubt(doubts, DOUBT_UNFINISHED, "job-failed", "the job failed; record again");
    if (!curve->complete)
        doubt(doubts, DOUBT_UNFINISHED, "cut-short",
              "the recording is cut short, so part of the job is missing; copy it or record it "
              "again");
    /* An interrupt is the usual way to leave a process that was attached to. */
    if (curve->tally->end.cause == END__CAUSE__INTERRUPTED &&
        !curve->header->t_setup->has_attached_pid)
        doubt(doubts, DOUBT_UNFINISHED, "interrupted",
              "the job was interrupted; let it finish, or give --duration");
}

static void doubt_the_requests(const Curve *curve, GArray *doubts)
{
    bool drifts = false;
    EACH_OF (point, curve_all_points(curve))
        drifts |= point->trust == TRUST_YES && point->response.drifts;
    const Joined *log = curve->requests;
    const double MOST_MALFORMED = 0.001, MOST_MISSED = 0.2;
    if (log && (double)log->malformed > 1 + MOST_MALFORMED * (double)log->logged)
        doubt(doubts, DOUBT_FLAW, "log-incomplete",
              "%" PRIu64 " lines of the log could not be read, and may be the slow requests; mend "
              "them, or choose other fields with --request-fields",
              log->malformed);
    else if (log && log->missed_share > MOST_MISSED)
        doubt(
            doubts, DOUBT_FLAW, "log-incomplete",
            "the log misses %.0f%% of the recording; name all of its files, once they are flushed",
            100 * log->missed_share);
    if (drifts)
        doubt(doubts, DOUBT_FLAW, "queue-unsettled",
              "its queue was still changing during the samples; record again with -h %.0fms",
              ceil(10 * (double)MAX(curve->tally->settle_ns, 1000000) / 1e6));
}

static void doubt_the_clock(const Curve *curve, GArray *doubts)
{
    if (curve->clock != CLOCK_TIED)
        return;
    if (work_is_figure(curve->work))
        doubt(doubts, DOUBT_FLAW, "figure-unmoved", "its figure %s",
              curve_point_under(curve, clock_test())->slowdown_high < 1 / NOTICEABLE_SLOWDOWN
                  ? "improved when a third of its CPU was taken, so it may go the other way; "
                    "exchange rate: and time:"
                  : "hardly changed when a third of its CPU was taken, so it may not measure "
                    "speed; use one that goes by the wall clock");
    else if (curve->work == WORK_RUN)
        doubt(doubts, DOUBT_FLAW, "tied-to-clock",
              "the command runs for a set time, whatever it gets done; give it a set amount of "
              "work, or use a figure that it prints, with --work=rate:REGEX or --work=time:REGEX");
    else
        doubt(doubts, DOUBT_FLAW, "tied-to-clock",
              "its progress (%s) follows the clock, and not the work that it gets done; count real "
              "work%s",
              work_description(curve->work),
              if_whole_runs_help(curve, ", or use --work=run if the job is of a set size"));
}

/* Beside a slowdown that showed, a small part that was missed changes little. */
static void doubt_the_coverage(const Curve *curve, bool shows_slowdown, GArray *doubts)
{
    const double MOST = 0.9;
    const struct coverage *coverage = &curve->coverage;
    const struct series *series = curve->series;
    double percent = floor(100 * MIN(coverage->at_work, coverage->measured));
    if (!curve->tally->region_name &&
        coverage->inside < (shows_slowdown ? MOST : NEARLY_ALL_OF_THE_JOB))
        doubt(doubts, DOUBT_FLAW, "regions-only",
              "only its regions were measured, which are %.0f%% of its time; name the one that "
              "matters with --region, or put all of its work in regions",
              floor(100 * coverage->inside));
    if (!curve_misses_part_of_the_job(curve) || (shows_slowdown && percent >= 100 * MOST))
        return;
    if (coverage->at_work >= NEARLY_ALL_OF_THE_JOB &&
        (double)(series->samples - series->faults[FAULT_NONE] - series->faults[FAULT_IDLE]) >
            PERSISTENT_SHARE * (double)series->samples)
        doubt(doubts, DOUBT_FLAW, "partial-work",
              "only part of the job was measured, %.0f%% of its time, as many samples were "
              "rejected; measure again",
              percent);
    else
        doubt(doubts, DOUBT_FLAW, "partial-work",
              "only part of the job was measured: the %.0f%% of its time that had steady %s; use %s"
              "--delay to skip a set-up, or a longer --sample-period "
              "if units of work are long",
              percent, work_description(curve->work),
              if_whole_runs_help(curve, "--work=run for the whole job, "));
}

/* Whether the CPUs could have been under different caches without a check noticing. */
static bool sharing_is_unproven(const PerfHeader *header)
{
    const Machine *machine = header->machine;
    bool bare_metal = machine && machine->has_under_hypervisor && !machine->under_hypervisor;
    return !header_is_original(header) && !bare_metal &&
           (header->t_setup->n_cpus > 1 || !header->p_setup->load_batch);
}

static void doubt_the_measurement(const Curve *curve, GArray *doubts)
{
    const struct point *faster = curve_speed_up(curve);
    g_autofree char *when = faster ? point_circumstance(curve->header, faster) : NULL;
    if (!work_is_whole(curve->work) &&
        (curve->settling == SETTLING_FAILS || curve->estimate.cleaning.early_visits))
        doubt(doubts, DOUBT_FLAW, "unsettled",
              "the target did not settle between sizes in %s; give a longer -h%s",
              text_duration((double)curve->tally->settle_ns).text,
              if_whole_runs_help(curve, ", or use --work=run"));
    if (faster && curve->clock != CLOCK_TIED)
        doubt(doubts, DOUBT_FLAW, "faster", "it ran faster %s than at the baseline, so %s", when,
              work_is_figure(curve->work)
                  ? "the figure may go the other way; exchange rate: and time:, or measure again"
                  : "something slowed the baseline; measure again");
    if (sharing_is_unproven(curve->header))
        doubt(
            doubts, DOUBT_FLAW, "sharing-unproven",
            "this may be a virtual machine, and the target was not shown to be under the pirates' "
            "physical cache; measure on one target CPU (-c) with load timing, or on bare metal");
    if (work_is_figure(curve->work) && curve->series->without_figure)
        doubt(doubts, DOUBT_FLAW, "figure-missing",
              "%" PRIu64
              " of its runs gave no figure, and they may have been the slow ones; mend the pattern",
              curve->series->without_figure);
    if (curve->tally->scope.region != WHOLE_PROGRAM && regions_share_their_cost(curve->series))
        doubt(doubts, DOUBT_FLAW, "waits-in-regions",
              "threads slept or queued for a CPU inside regions, so each region bears cost from "
              "outside it; give -c a CPU for each busy thread, and keep waits out of regions");
}

static void ask_for_proof(const Curve *curve, GArray *doubts)
{
    const struct point *test = curve_point_under(curve, clock_test());
    if (!work_is_whole(curve->work) && curve->settling == SETTLING_UNKNOWN)
        doubt(doubts, DOUBT_NO_PROOF, "settling-unknown",
              "the target was not seen to settle between sizes; measure a longer run, or give a "
              "longer -h");
    if (curve->header->p_setup->size_in_doubt)
        doubt(doubts, DOUBT_NO_PROOF, "size-in-doubt",
              "the cache may be far larger than this virtual machine says; give its real size with "
              "--cache-size");
    if (curve_may_miss_a_thread(curve))
        doubt(doubts, DOUBT_NO_PROOF, "other-threads",
              "several of its threads were busy, and one with no %s may have been slowed unseen; "
              "use %s--work=%s if that counts the work of all",
              work_description(curve->work), if_whole_runs_help(curve, "--work=run, or "),
              work_keyword(curve->work));
    if (test && test->samples && test->trust == TRUST_TOOK_TOO_LITTLE)
        doubt(doubts, DOUBT_NO_PROOF, "clock-untested",
              "the clock test could not get enough of the target's CPU to show that its work is "
              "real; give -c more CPUs, or the target fewer threads or a lower priority");
    else if (curve->clock < CLOCK_PASSED)
        doubt(doubts, DOUBT_NO_PROOF, "clock-untested",
              "the clock test has not shown that its work is real; %s",
              work_is_whole(curve->work) ? "allow more runs, with --runs or --budget"
              : test                     ? "measure a longer run"
                                         : "record it again");
}

GArray *find_doubts(const Curve *curve, bool shows_slowdown)
{
    GArray *doubts = g_array_new(false, false, sizeof(struct doubt));
    g_array_set_clear_func(doubts, clear_doubt);
    doubt_the_file(curve, doubts);
    doubt_the_requests(curve, doubts);
    if (!curve->estimate.has_curve)
        return doubts;
    doubt_the_clock(curve, doubts);
    doubt_the_coverage(curve, shows_slowdown, doubts);
    doubt_the_measurement(curve, doubts);
    if (!shows_slowdown && !header_is_original(curve->header))
        ask_for_proof(curve, doubts);
    return doubts;
}
