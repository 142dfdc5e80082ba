/* Looks through the output of whole runs for a number that measures the program's speed. */
#pragma once

#include "proto/condition.h"

typedef struct printed_numbers PrintedNumbers;

PrintedNumbers *printed_numbers_new(void);
void printed_numbers_free(PrintedNumbers *numbers);

/* The output of one good run, as valid UTF-8. */
void printed_numbers_add(PrintedNumbers *numbers, struct condition condition, const char *output);

/* "rate:REGEX" or "time:REGEX", to be freed, for a number that follows the cache taken or else the
 * CPU taken; NULL when none does. */
char *suggest_figure(const PrintedNumbers *numbers);
