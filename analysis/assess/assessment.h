/* The verdict on a curve, and every doubt about it. Reports and gates all go by this alone. */
#pragma once

#include "analysis/assess/verdict.h"
#include "analysis/assess/working_set.h"

/* Takes over the curve. NULL for NULL. */
Assessment *assess(Curve *curve);

void assessment_free(Assessment *assessment);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Assessment, assessment_free)

/* An array that owns the assessments put in it. */
GPtrArray *assessment_array_new(void);

static inline const Curve *curve_in(const GPtrArray *assessments, size_t index)
{
    return ((const Assessment *)assessments->pdata[index])->curve;
}

const char *verdict_name(enum verdict verdict);
const char *limit_name(enum limit_found limit);
