#include "analysis/assess/request_findings.h"

#include "base/text.h"

#include <math.h>

static void about_the_log(const Curve *curve, Findings *findings)
{
    const double MOST_MALFORMED = 0.001, MOST_MISSED = 0.05;
    const Joined *log = curve->requests;
    const struct point *baseline = curve_point_at(curve, 0);
    if ((double)log->malformed > 1 + MOST_MALFORMED * (double)log->logged)
        FIND(findings, LOG_UNREADABLE, log->malformed);
    else if (log->missed_share > MOST_MISSED)
        FIND(findings, LOG_MISSES_PART, 100 * log->missed_share);
    if (baseline && baseline->response.p99.value < FEWEST_LOG_STEPS * log->step_ns)
        FIND(findings, COARSE_LOG, text_duration(log->step_ns).text);
    if (log->omits_failures)
        FIND(findings, FAILURES_UNLOGGED);
    if (log->malformed)
        FIND(findings, LOG_LINES_SKIPPED, log->malformed);
}

static void about_the_queue(const Curve *curve, Findings *findings)
{
    bool drifts = false;
    EACH_OF (point, curve_all_points(curve))
        drifts |= point_is_trusted(point) && point->response.drifts;
    if (drifts)
        finding_advise(FIND(findings, QUEUE_UNSETTLED), "record again with -h %.0fms",
                       ceil(10 * (double)MAX(curve->tally->settle_ns, 1000000) / 1e6));
}

static void about_failures(const Curve *curve, Findings *findings)
{
    double share = failed_share(curve->requests, NULL);
    if (share > NOTICEABLE_SLOWDOWN - 1)
        FIND(findings, MANY_FAILED, text_share(share).text);
    else if (share > 0)
        FIND(findings, SOME_FAILED, text_share(share).text);
}

Finding *why_no_p99(const struct response *response)
{
    switch (response->tail) {
    case TAIL_OVERRAN:
        return FINDING(REQUESTS_OVERRAN);
    case TAIL_UNANSWERED:
        return FINDING(REQUESTS_UNANSWERED, text_share(response->failed_share).text);
    case TAIL_UNTIMED:
        return FINDING(REQUESTS_UNTIMED);
    default:
        return FINDING(FEW_REQUESTS);
    }
}

static void advise_on_length(Finding *finding, const Curve *curve, const struct response *response)
{
    const struct totals *baseline = curve_point_at(curve, 0)->totals;
    double sample_ns =
        baseline->elapsed_ns / (double)baseline->samples + (double)curve->tally->settle_ns;
    double measured_ns = sample_ns * (double)curve->series->samples,
           factor = requests_for_p99(response);
    if (isfinite(factor * measured_ns))
        finding_advise(finding, "measure for about %s at this load, or at fewer sizes",
                       text_span(factor * measured_ns).text);
}

static bool lacks_more(const struct point *point, const struct point *worst)
{
    const struct response *response = &point->response;
    if (!point_is_trusted(point) ||
        (response->tail == TAIL_KNOWN && isnan(requests_for_p99(response))))
        return false;
    return !worst || response->tail > worst->response.tail ||
           (response->tail == worst->response.tail &&
            requests_for_p99(response) > requests_for_p99(&worst->response));
}

/* The point that lacks most speaks for all. */
static void about_the_tails(const Curve *curve, Findings *findings)
{
    const struct point *worst = NULL, *quiet = &curve->quiet_baseline;
    EACH_OF (point, curve_all_points(curve))
        worst = lacks_more(point, worst) ? point : worst;
    if (quiet->samples && lacks_more(quiet, worst))
        worst = quiet;
    if (!worst)
        return;
    g_autofree char *when = point_circumstance(curve->header, worst);
    Finding *finding = worst->response.tail == TAIL_KNOWN ? FINDING(WIDE_TAIL, when)
                                                          : why_no_p99(&worst->response);
    findings_add(findings, finding);
    if (curve_point_at(curve, 0))
        advise_on_length(finding, curve, &worst->response);
}

void find_about_requests(const Curve *curve, Findings *findings)
{
    if (!curve->requests)
        return;
    /* The recorder said so of another log. */
    g_ptr_array_remove(findings,
                       findings_with_code(findings, finding_row(FINDING_NO_REQUESTS)->code));
    about_the_log(curve, findings);
    about_failures(curve, findings);
    about_the_queue(curve, findings);
    about_the_tails(curve, findings);
}
