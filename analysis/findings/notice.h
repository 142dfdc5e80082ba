/* The recorder's findings, as a recording stores them. They are in words, so that a reader needs no
 * row for them. */
#pragma once

#include "analysis/findings/finding.h"
#include "proto/stream.h"

/* To be freed with message_free. */
Notice *notice_of(const Finding *finding);

/* Of the kind FINDING_NOTICE, with the code that was stored. */
Finding *finding_of_notice(const Notice *notice);
