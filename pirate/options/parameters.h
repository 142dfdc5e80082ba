/* The parameters of a scan, as hyperfine takes them. */
#pragma once

#include "base/error.h"

struct parameter {
    const char *name;
    GStrv values;
};

/* A,B,C, where \, is a comma and \\ a backslash. */
GStrv parse_value_list(const char *text, GError **error);

/* From the least to the most, with as many decimals as any of the three has. The step may be NULL
 * for whole numbers. */
GStrv parse_value_range(const char *least, const char *most, const char *step, size_t most_values,
                        GError **error);

/* NAME=VALUE for each parameter, in the combination of that number. The first changes fastest. */
GStrv combination(const struct parameter *parameters, size_t count, size_t number);

/* With each {NAME} replaced by its value; to be freed. Either may be NULL. */
char *fill_in(const char *text, char *const *assignments);
