/* The profiles that a recording can give. */
#pragma once

#include "analysis/causes/data_ranking.h"
#include "analysis/causes/functions.h"
#include "analysis/show/profile/profile.h"

enum profile_subject { PROFILE_OF_FUNCTIONS, PROFILE_OF_DATA, PROFILE_SUBJECTS };

extern const char *const PROFILE_SUBJECT_NAMES[PROFILE_SUBJECTS];

/* The one that it was recorded for. */
enum profile_subject usual_profile_subject(const Curve *curve);

/* Fails where nothing is known of that subject. */
Profile *profile_of(const Curve *curve, enum profile_subject subject, GError **error);

Profile *function_profile(const Ranking *ranking);
Profile *data_profile(const DataRanking *ranking);
