#include "analysis/assess/request_findings.h"

#include "base/text.h"

#include <math.h>

static void about_the_log(const Curve *curve, Findings *findings)
{
    const double MOST_MALFORMED = 0.001, MOST_MISSED = 0.2;
    const Joined *log = curve->requests;
    const struct point *baseline = curve_point_at(curve, 0);
    if ((double)log->malformed > 1 + MOST_MALFORMED * (double)log->logged)
        FIND(findings, LOG_UNREADABLE, log->malformed);
    else if (log->missed_share > MOST_MISSED)
        FIND(findings, LOG_MISSES_PART, 100 * log->missed_share);
    if (baseline && baseline->response.p99.value < FEWEST_LOG_STEPS * log->step_ns)
        FIND(findings, COARSE_LOG, text_duration(log->step_ns).text);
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

static void about_the_tails(const Curve *curve, Findings *findings)
{
    EACH_OF (point, curve_all_points(curve)) {
        if (point->response.tail == TAIL_KNOWN || !point_is_trusted(point))
            continue;
        findings_add(findings, point->response.tail == TAIL_TOO_FEW ? FINDING(FEW_REQUESTS)
                               : point->response.tail == TAIL_OVERRAN
                                   ? FINDING(REQUESTS_OVERRAN)
                                   : FINDING(REQUESTS_UNANSWERED));
        return;
    }
}

void find_about_requests(const Curve *curve, Findings *findings)
{
    if (!curve->requests)
        return;
    about_the_log(curve, findings);
    about_the_queue(curve, findings);
    about_the_tails(curve, findings);
}
