/* Numbers the parts of the target's memory, and tells the recording their names and sizes. */
#pragma once

#include "pirate/recording/recording.h"
#include "target/memory/survey.h"

typedef struct data_names DataNames;

DataNames *data_names_new(void);
void data_names_free(DataNames *names);

/* Under MAX_DATA_NAMES. Past that many, the rest share one. */
uint32_t data_names_id(DataNames *names, const struct span *span);

/* Notes how much of each part a complete survey found resident. */
void data_names_measure(DataNames *names, const GArray *spans);

/* An array of Name, for each part that is new or has grown since the last call; to be freed. */
GPtrArray *data_names_take_news(DataNames *names);
