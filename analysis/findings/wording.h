/* The only place where findings become prose. Every text is printable, and to be freed. */
#pragma once

#include "analysis/findings/finding.h"

/* Whether the JSON lists it as a warning. */
bool finding_is_warning(const Finding *finding);

/* Whether a report for people does: there, doubts have a list of their own. */
static inline bool finding_is_mere_warning(const Finding *finding)
{
    return finding->withholds < WITHHOLDS_ALL_CLEAR;
}

/* A sentence each. The advice ends with the command, and is "" where there is no remedy. */
char *finding_text(const Finding *finding);
char *finding_advice(const Finding *finding);

/* Both together. */
char *finding_paragraph(const Finding *finding);

/* "the cause; the remedy", to end a sentence with. */
char *finding_clause(const Finding *finding);
