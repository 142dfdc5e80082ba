#include "analysis/assess/assessment.h"

#include "analysis/assess/doubts.h"
#include "analysis/assess/obstacle.h"
#include "analysis/assess/occupancy_findings.h"
#include "analysis/assess/open_questions.h"
#include "analysis/assess/request_findings.h"
#include "analysis/assess/sentence.h"
#include "analysis/assess/verdict.h"
#include "analysis/assess/warnings.h"

Assessment *assess(Curve *curve)
{
    if (!curve)
        return NULL;
    Assessment *assessment = g_new0(Assessment, 1);
    assessment->curve = curve;
    assessment->findings = findings_new();
    assessment->misses = miss_curve_new(curve);
    assessment->miss_shape = find_miss_shape(curve, assessment->misses);
    find_obstacle(curve, assessment->findings);
    find_doubts(curve, all_show_a_slowdown(curve), assessment->findings);
    doubt_if_starved(assessment);
    find_warnings(curve, assessment->findings);
    find_about_requests(curve, assessment->findings);
    assessment->usable = !obstacle_of(assessment);
    reach_verdict(assessment);
    assessment->working_set = find_working_set(assessment);
    find_about_occupancy(assessment, assessment->findings);
    find_open_questions(assessment);
    word_assessment(assessment);
    return assessment;
}

void assessment_free(Assessment *assessment)
{
    if (!assessment)
        return;
    miss_curve_free(assessment->misses);
    curve_free(assessment->curve);
    g_ptr_array_unref(assessment->findings);
    for (size_t line = 0; line < OPENING_LINES; line++)
        g_free(assessment->opening[line]);
    g_ptr_array_unref(assessment->paragraphs);
    g_free(assessment->sentence);
    g_free(assessment);
}

static void free_element(void *assessment)
{
    assessment_free(assessment);
}

GPtrArray *assessment_array_new(void)
{
    return g_ptr_array_new_with_free_func(free_element);
}

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {"inconclusive", "insensitive", "sensitive"};
    return names[verdict];
}

const char *limit_name(enum limit_found limit)
{
    static const char *const names[] = {"unknown", "cache", "bandwidth", "both", "neither"};
    return names[limit];
}
