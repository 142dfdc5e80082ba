/* Numbers the parts of the target's memory, and tells the recording their names and sizes. */
#pragma once

#include "proto/stream.h"
#include "target/memory/survey.h"

typedef struct data_names DataNames;

DataNames *data_names_new(void);
void data_names_free(DataNames *names);

/* Gives each span of a complete survey its data_id, and notes how much of each part is resident.
 * Past MAX_DATA_NAMES, the rest share one. */
void data_names_number(DataNames *names, GArray *spans);

/* An array of Name, for each part that is new or has changed since the last call; to be freed. */
GPtrArray *data_names_take_news(DataNames *names);
