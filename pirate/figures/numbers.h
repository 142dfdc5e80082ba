/* Numbers as programs print them: 1,234,567, 1.2e6, 3.4M, 12 us, 1m30s. */
#pragma once

#include "base/error.h"

struct printed_number {
    double value; /* with its multiplier; a time that has a unit is in nanoseconds */
    bool is_time; /* it has a unit of time */
    const char *digits_end, *end; /* the second is past the unit */
};

/* Reads the number that begins at the text. The error says why it is ambiguous. */
bool read_printed_number(const char *text, struct printed_number *number, GError **error);

/* The figure in a run's output: the first group of the pattern's last match, or else the match.
 * The output is valid UTF-8. *matched tells a bad number from no match. */
bool find_figure(const GRegex *pattern, const char *output, bool *matched,
                 struct printed_number *number, GError **error);
