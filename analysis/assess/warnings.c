#include "analysis/assess/warnings.h"

#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Past these, a slowdown of 5% could be lost or made up. */
static const double MOST_UNCOUNTED_SHARE = 0.2, MOST_BASELINE_SPREAD = 0.25,
                    MOST_STOLEN_SHARE = 0.05, MOST_FREQUENCY_CHANGE = 0.1;

/* Steal time is counted by the tick, which is too coarse for less. */
static const double SHORTEST_STEAL_SPAN_NS = 1e9;

static void clear_warning(void *element)
{
    struct warning *warning = element;
    g_free(warning->code);
    g_free(warning->text);
    g_free(warning->advice);
}

G_GNUC_PRINTF(4, 5)
static void warn(GArray *warnings, const char *code, const char *advice, const char *format, ...)
{
    DECLARE_FORMATTED(text, format);
    struct warning warning = {text_printable(code), text_printable(text), text_printable(advice)};
    g_array_append_val(warnings, warning);
}

static void about_the_file(const Curve *curve, GArray *warnings)
{
    const Tally *tally = curve->tally;
    if (curve->cut_at_byte)
        warn(warnings, "cut-short", "Every whole frame is used.",
             "The file is cut short at byte %" PRIu64 ".", curve->cut_at_byte);
    else if (!curve->complete)
        warn(warnings, "cut-short", "Every whole frame is used.",
             "The recording is cut short: the recorder was killed, or is still running.");
    if (tally->ended && tally->end.cause == END__CAUSE__INTERRUPTED)
        warn(warnings, "interrupted", "The curve covers the part of the job that ran.",
             "The measurement was interrupted.");
    if (header_is_original(curve->header))
        warn(warnings, "original-format", "Points are trusted by the pirate's CPI alone.",
             "The original tool recorded neither what the pirate held nor whether the target "
             "had settled.");
    for (size_t i = 0; i < tally->notices->len; i++) {
        const Notice *notice = tally->notices->pdata[i];
        warn(warnings, notice->code, notice->advice, "%s", notice->text ? notice->text : "");
    }
}

static void about_rejections(const Curve *curve, GArray *warnings)
{
    const struct series *series = curve->series;
    for (enum fault fault = FAULT_NONE + 1; fault < FAULT_COUNT; fault++) {
        bool persists =
            (double)series->faults[fault] > PERSISTENT_SHARE * (double)series->samples &&
            series->samples > 2;
        if (persists || (fault == FAULT_STRAYED && series->faults[fault]))
            warn(warnings, fault_text(fault)->code, fault_text(fault)->advice,
                 "%" PRIu64 " of %" PRIu64 " samples were left out because %s.",
                 series->faults[fault], series->samples, fault_text(fault)->cause);
    }
    if (series->multiplexed)
        warn(warnings, "multiplexed", "Stop other users of the counters, or ask for fewer events.",
             "In %" PRIu64 " of %" PRIu64 " samples the counters ran for part of the time, and "
             "were scaled up.",
             series->multiplexed, series->samples);
}

static void about_the_pirates(const Curve *curve, GArray *warnings)
{
    const struct point *slipped = NULL, *blind = NULL;
    for (const struct point *point = curve->points + curve->count; point-- > curve->points;) {
        if (point->trust == TRUST_HELD_TOO_LITTLE || point->trust == TRUST_PIRATE_MISSED ||
            point->trust == TRUST_PIRATE_SLOWED)
            slipped = point;
        if (point->trust == TRUST_NO_EVIDENCE)
            blind = point;
    }
    if (slipped)
        warn(warnings, "not-held",
             "Such points also lose memory bandwidth, and do not count. Ask for less, or add "
             "pirates with -j.",
             "The pirates could not hold all of %s.", text_bytes(slipped->requested_bytes).text);
    if (blind)
        warn(warnings, "no-evidence",
             curve->header->p_setup->never_waits
                 ? "Use --kernel=auto, where loads can be timed or cycles counted."
                 : "Measure where loads can be timed or cycles counted.",
             "There is no evidence of what the pirates held: loads were not timed, and %s.",
             curve->header->p_setup->never_waits
                 ? "a kernel that only prefetches is as fast when it misses"
                 : "there is no reference CPI");
    EACH_OF (point, curve_points_of(curve, PRESSURE_BANDWIDTH))
        if (point->trust == TRUST_LOST_CACHE) {
            warn(warnings, "lost-cache",
                 "Such points are not of bandwidth alone, and do not count.",
                 "With %s GB/s taken, the target also lost cache.",
                 text_number(point->gb_per_s).text);
            break;
        }
    if (curve->header->p_setup->sibling)
        warn(warnings, "sibling", "Use a machine with a second core for figures to size by.",
             "A pirate ran on a hyperthread of the target's core, so the private caches were "
             "taken too.");
}

/* Each flaw is also a warning, with its remedy as the advice. */
static void about_doubts(const Assessment *assessment, GArray *warnings)
{
    for (size_t i = 0; i < assessment->doubts->len; i++) {
        const struct doubt *doubt = &g_array_index(assessment->doubts, struct doubt, i);
        const char *remedy = strstr(doubt->text, "; ");
        if (doubt->kind != DOUBT_FLAW)
            continue;
        g_autofree char *advice =
            remedy ? g_strdup_printf("%c%s.", g_ascii_toupper(remedy[2]), remedy + 3) : NULL;
        warn(warnings, doubt->code, advice, "The true slowdowns may be higher: %.*s.",
             (int)(remedy ? (size_t)(remedy - doubt->text) : strlen(doubt->text)), doubt->text);
    }
}

static bool disagree(struct slowdown a, struct slowdown b)
{
    const double MATERIAL = 1.1;
    struct slowdown low = a.value < b.value ? a : b, high = a.value < b.value ? b : a;
    return high.value > MATERIAL * low.value &&
           slowdown_bound(high, INTERVAL_MISS, -1) > slowdown_bound(low, INTERVAL_MISS, +1);
}

static void about_other_work(const Curve *curve, GArray *warnings)
{
    const struct point *worst = curve_worst_point(curve);
    const struct series *visits = curve->tally->visits;
    if (!worst || curve->series != visits)
        return;
    for (enum work kind = 0; kind < WORK_RUN; kind++) {
        if (kind == curve->work || !work_is_steady(&visits->census[kind], kind))
            continue;
        struct estimate other;
        estimate_slowdowns(&visits->blocks[kind], kind, &other);
        for (size_t size = 1; size < visits->conditions; size++) {
            const struct point *point = curve_point_under(curve, visits->at[size]->condition);
            if (!point || point->condition.kind != PRESSURE_CACHE || !point_counts(point) ||
                !disagree(point->slowdown, other.at[size]))
                continue;
            warn(warnings, "work-disagrees",
                 "Threads that spin, or output on a timer, do this. Choose the work that matters "
                 "with --work.",
                 "At %s the slowdown is %.2f by %s but %.2f by %s.",
                 text_bytes(point->requested_bytes).text, point->slowdown.value,
                 work_description(curve->work), other.at[size].value, work_description(kind));
            return;
        }
    }
}

static void about_the_work(const Curve *curve, GArray *warnings)
{
    const struct series *series = curve->series;
    const Tally *tally = curve->tally;
    if (tally->work.kind == WORK_PROGRESS && tally->visits->census[WORK_PROGRESS].with_work == 0)
        warn(warnings, "no-progress", "Check its name, and that the target reaches it.",
             "The progress point never fired.");
    if (cost_is_cycles(&tally->scope) && !header_is_original(curve->header) &&
        !curve->header->t_setup->counts_kernel &&
        series->kernel_ns > MOST_UNCOUNTED_SHARE * series->cpu_ns)
        warn(warnings, "kernel-uncounted",
             "Use --counters=software, or set kernel.perf_event_paranoid to 1.",
             "%.0f%% of the target's time was in the kernel, which the counters left out.",
             100 * series->kernel_ns / series->cpu_ns);
    if (!curve->estimate.has_curve)
        return;
    if (curve->estimate.baseline_spread > MOST_BASELINE_SPREAD)
        warn(warnings, "unsteady-baseline",
             "The program has phases, or other tenants share the cache. To compare programs, "
             "alternate them with `pirate compare --record`.",
             "The baseline's own cost varied by ±%.0f%%.", 100 * curve->estimate.baseline_spread);
    about_other_work(curve, warnings);
}

static void about_the_host(const Curve *curve, GArray *warnings)
{
    const GPtrArray *runs = curve->tally->runs;
    const Run *first = runs->len ? runs->pdata[0] : NULL;
    const Run *last = runs->len ? runs->pdata[runs->len - 1] : NULL;
    if (!first || !first->before || !last->after)
        return;
    const HostState *before = first->before, *after = last->after;
    double span_ns = (double)(last->monotonic_ns + last->elapsed_ns - first->monotonic_ns);
    double cpus = cpus_measuring(curve->header);
    double stolen = stolen_share(curve->header, before, after, span_ns);
    if (stolen > MOST_STOLEN_SHARE && span_ns > SHORTEST_STEAL_SPAN_NS)
        warn(warnings, "host-steal", "Measure when the host is quieter.",
             "The host took %.0f%% of the CPUs' time.", 100 * stolen);
    if (after->throttled_ns > before->throttled_ns)
        warn(warnings, "cpu-quota", "Raise the quota by one CPU for each pirate.",
             "A CPU quota held the measurement back for %s.",
             text_duration((double)(after->throttled_ns - before->throttled_ns)).text);
    /* The target's own threads are part of the load. */
    bool own_load = curve->tally->visits->several_busy > 0 ||
                    curve->tally->whole_runs->several_busy > 0 ||
                    curve->header->p_setup->n_neighbours || curve->header->t_setup->has_client;
    if ((after->load - before->load > cpus + 1 && !own_load) || before->load - after->load > 2)
        warn(warnings, "host-changed", "Other programs came or went; measure again.",
             "The load average went from %.1f to %.1f.", before->load, after->load);
    /* An idle CPU's frequency says nothing, so only ends of runs are compared. */
    double early_khz = first->after ? (double)first->after->frequency_khz : 0;
    if (early_khz > 0 && fabs((double)after->frequency_khz / early_khz - 1) > MOST_FREQUENCY_CHANGE)
        warn(warnings, "host-changed", "Let the machine cool, or fix its frequency.",
             "The CPU's frequency went from %.0f to %.0f MHz.", early_khz / 1e3,
             (double)after->frequency_khz / 1e3);
}

/* One warning, and only where occupancy was sought and is not known. */
static void about_occupancy(const Assessment *assessment, GArray *warnings)
{
    const double MOSTLY = 0.8;
    const Curve *curve = assessment->curve;
    const struct occupancy_controls *probing = &curve->tally->occupancy;
    const struct point *baseline = curve_point_at(curve, 0);
    size_t told = 0;
    while (told < warnings->len &&
           strcmp(g_array_index(warnings, struct warning, told).code, "no-occupancy") != 0)
        told++;
    bool known = assessment->working_set.bound != BOUND_UNKNOWN;
    if (known && told < warnings->len)
        g_array_remove_index(warnings, told); /* what could not be read was little, or brief */
    else if (known || told < warnings->len || probing->probes + probing->noisy_probes == 0 ||
             !baseline || !baseline->samples)
        return;
    else if (2 * probing->unseen_samples > probing->samples)
        warn(warnings, "no-occupancy", "Measure a longer-lived process, or a longer run.",
             "What the target holds in the cache is unknown, because most of its memory changed "
             "too fast to be listed, or lies in a vast and sparse mapping.");
    else if (probing->noisy_probes > MOSTLY * (probing->probes + probing->noisy_probes))
        warn(warnings, "no-occupancy",
             "Something busy shared the pirate's core. Measure for longer, or when the host is "
             "quieter.",
             "What the target holds in the cache is unknown, because %.0f%% of the timed reads "
             "were too noisy to use.",
             floor(100 * probing->noisy_probes / (probing->probes + probing->noisy_probes)));
    else
        warn(warnings, "no-occupancy", "A longer run or fewer sizes would narrow it.",
             "What the target holds in the cache is unknown, because its interval is too wide to "
             "be of use.");
}

/* "At most" is of its speed here, which more cache than was free might have raised. */
static void about_shortage(const Assessment *assessment, GArray *warnings)
{
    const double FAR_LESS = 0.5;
    const struct point *baseline = curve_point_at(assessment->curve, 0);
    if (assessment->working_set.bound == BOUND_AT_MOST && baseline &&
        !occupancy_is_vague(baseline->target) &&
        baseline->target.high_bytes < FAR_LESS * baseline->target.hot_bytes)
        warn(warnings, "held-part",
             "With more free cache than this machine had, it might hold more and run faster.",
             "Even with none taken, it held only %s of the %s in which it was seen to work.",
             text_bytes(baseline->target.bytes).text, text_bytes(baseline->target.hot_bytes).text);
}

static void about_requests(const Curve *curve, GArray *warnings)
{
    static const struct {
        const char *cause, *advice;
    } tails[] = {
        [TAIL_TOO_FEW] = {"it takes 1000 requests over 3 sweeps",
                          "Measure for longer, under more load, or at fewer sizes."},
        [TAIL_OVERRAN] = {"slow requests outlasted their samples",
                          "Record again with a --sample-period of 20 times the slow requests."},
        [TAIL_UNANSWERED] = {"about 1% of the requests or more failed or were skipped",
                             "Lower the load."}};
    const Joined *requests = curve->requests;
    const struct point *baseline = curve_point_at(curve, 0);
    if (!requests)
        return;
    EACH_OF (point, curve_all_points(curve))
        if (point->response.tail != TAIL_KNOWN && point->trust == TRUST_YES) {
            warn(warnings, "no-p99", tails[point->response.tail].advice,
                 "Some points have no p99, because %s.", tails[point->response.tail].cause);
            break;
        }
    if (baseline && baseline->response.p99.value < FEWEST_LOG_STEPS * requests->step_ns)
        warn(warnings, "coarse-log", "Use the log of a client that gives microseconds.",
             "The log gives durations in steps of %s, too coarse to show a change in these.",
             text_duration(requests->step_ns).text);
    if (requests->malformed)
        warn(warnings, "log-lines-skipped", "Look at them if they may be the slow ones.",
             "%" PRIu64 " of the log's lines could not be read.", requests->malformed);
}

GArray *find_warnings(const Assessment *assessment)
{
    const Curve *curve = assessment->curve;
    GArray *warnings = g_array_new(false, false, sizeof(struct warning));
    g_array_set_clear_func(warnings, clear_warning);
    about_the_file(curve, warnings);
    about_rejections(curve, warnings);
    about_the_pirates(curve, warnings);
    about_occupancy(assessment, warnings);
    about_shortage(assessment, warnings);
    about_doubts(assessment, warnings);
    about_the_work(curve, warnings);
    about_requests(curve, warnings);
    about_the_host(curve, warnings);
    return warnings;
}
