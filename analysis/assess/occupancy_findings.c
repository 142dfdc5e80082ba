#include "analysis/assess/occupancy_findings.h"

#include "analysis/assess/working_set.h"
#include "base/text.h"

#include <math.h>

/* One finding, and only where occupancy was sought and is not known. */
static void about_occupancy(const Assessment *assessment, Findings *findings)
{
    const Curve *curve = assessment->curve;
    const struct occupancy_controls *probing = &curve->tally->occupancy;
    const struct point *baseline = curve_point_at(curve, 0);
    Finding *told = findings_with_code(findings, finding_row(FINDING_NO_PROBE)->code);
    bool known = assessment->working_set.bound != BOUND_UNKNOWN;
    if (known && told)
        g_ptr_array_remove(findings, told); /* what could not be read was little, or brief */
    else if (known || told || probing->samples == 0 || !baseline || !baseline->samples)
        return;
    else if (is_mostly_unseen(curve))
        FIND(findings, MEMORY_UNSEEN);
    else if (held_too_little_to_lose(curve))
        FIND(findings, NEED_CONTRADICTED, text_bytes(baseline->target.bytes).text);
    else if (may_have_missed_a_phase(assessment))
        FIND(findings, STRETCH_UNSEEN);
    else if (2 * probing->blurred_samples > probing->samples)
        FIND(findings, PROBES_BLURRED, floor(100 * probing->blurred_samples / probing->samples));
    else
        FIND(findings, OCCUPANCY_VAGUE);
}

/* "At most" is of its speed here, which more cache than was free might have raised. */
static void about_shortage(const Assessment *assessment, Findings *findings)
{
    const double FAR_LESS = 0.5;
    const struct point *baseline = curve_point_at(assessment->curve, 0);
    if (assessment->working_set.bound == BOUND_AT_MOST && baseline &&
        !occupancy_is_vague(baseline->target) &&
        baseline->target.high_bytes < FAR_LESS * baseline->target.used_bytes)
        FIND(findings, HELD_PART, text_bytes(baseline->target.bytes).text,
             text_bytes(baseline->target.used_bytes).text);
}

void find_about_occupancy(const Assessment *assessment, Findings *findings)
{
    const Tally *tally = assessment->curve->tally;
    if (tally->occupancy.outside_samples > 0 && tally->header->t_setup->has_attached_pid &&
        !findings_with_code(findings, finding_row(FINDING_NOT_ENTERED)->code))
        FIND(findings, NOT_ASKED_TO_ENTER);
    about_occupancy(assessment, findings);
    about_shortage(assessment, findings);
    const struct point *baseline = curve_point_at(assessment->curve, 0);
    if (baseline && loses_lines_between_probes(&baseline->totals->touches))
        FIND(findings, MISSES_UNBOUNDED);
}
