#include "analysis/assess/occupancy_findings.h"

#include "base/text.h"

#include <math.h>

/* One finding, and only where occupancy was sought and is not known. */
static void about_occupancy(const Assessment *assessment, Findings *findings)
{
    const double MOSTLY = 0.8;
    const Curve *curve = assessment->curve;
    const struct occupancy_controls *probing = &curve->tally->occupancy;
    const struct point *baseline = curve_point_at(curve, 0);
    Finding *told = findings_with_code(findings, finding_row(FINDING_NO_PROBE)->code);
    double probes = probing->probes + probing->noisy_probes;
    bool known = assessment->working_set.bound != BOUND_UNKNOWN;
    if (known && told)
        g_ptr_array_remove(findings, told); /* what could not be read was little, or brief */
    else if (known || told || probes == 0 || !baseline || !baseline->samples)
        return;
    else if (2 * probing->unseen_samples > probing->samples)
        FIND(findings, MEMORY_UNSEEN);
    else if (probing->noisy_probes > MOSTLY * probes)
        FIND(findings, PROBES_NOISY, floor(100 * probing->noisy_probes / probes));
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
        baseline->target.high_bytes < FAR_LESS * baseline->target.hot_bytes)
        FIND(findings, HELD_PART, text_bytes(baseline->target.bytes).text,
             text_bytes(baseline->target.hot_bytes).text);
}

void find_about_occupancy(const Assessment *assessment, Findings *findings)
{
    about_occupancy(assessment, findings);
    about_shortage(assessment, findings);
}
